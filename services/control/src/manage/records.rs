//! Usage and the audit trail.

use async_stream::try_stream;
use axum::{
    Json,
    body::Body,
    http::header::{CONTENT_DISPOSITION, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use csv::{QuoteStyle, WriterBuilder};
use futures::StreamExt;
use geomcp_wire::control::{
    ListAuditRequest, ListAuditResponse, ListReceiptsRequest, ListReceiptsResponse,
    ListUsageRequest, ListUsageResponse, Usage,
};

use super::caller::{Manager, Options};
use crate::Result;

const COLUMNS: [&str; 9] =
    ["hour", "tenant", "principal", "key_name", "tool", "calls", "errors", "paid_calls", "revenue"];

pub async fn audit(
    manager: Manager,
    Options(options): Options<ListAuditRequest>,
) -> Result<Json<ListAuditResponse>> {
    let request = ListAuditRequest { tenant: manager.tenant(), ..options };
    manager.control.list_audit(&request).await.map(Json)
}

pub async fn usage(
    manager: Manager,
    Options(options): Options<ListUsageRequest>,
) -> Result<Json<ListUsageResponse>> {
    let request = ListUsageRequest { tenant: manager.tenant(), ..options };
    manager.control.list_usage(&request).await.map(Json)
}

pub async fn receipts(
    manager: Manager,
    Options(options): Options<ListReceiptsRequest>,
) -> Result<Json<ListReceiptsResponse>> {
    let request = ListReceiptsRequest { tenant: manager.tenant(), ..options };
    manager.control.list_receipts(&request).await.map(Json)
}

/// Every page. A failure midway breaks the transfer.
pub async fn usage_file(
    manager: Manager,
    Options(options): Options<ListUsageRequest>,
) -> Result<Response> {
    let mut request = ListUsageRequest { tenant: manager.tenant(), ..options };
    let mut page = manager.control.list_usage(&request).await?;
    let pages = try_stream! {
        yield usage_csv(&page.rows, true);
        while let Some(cursor) = page.next_cursor {
            request.cursor = cursor;
            page = manager.control.list_usage(&request).await?;
            yield usage_csv(&page.rows, false);
        }
    };
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8"),
        (CONTENT_DISPOSITION, "attachment; filename=usage.csv"),
    ];
    Ok((headers, Body::from_stream(pages.map(|page: Result<_>| page))).into_response())
}

pub fn usage_csv(rows: &[Usage], has_header: bool) -> Vec<u8> {
    let mut builder = WriterBuilder::new();
    let mut csv =
        builder.has_headers(false).quote_style(QuoteStyle::NonNumeric).from_writer(vec![]);
    let infallible = "CSV is written to memory";
    if has_header {
        csv.write_record(COLUMNS).expect(infallible);
    }
    for mut row in rows.iter().cloned() {
        // The one cell whose start a tenant chooses, and which a spreadsheet might run.
        if row.key_name.starts_with(|first: char| !first.is_alphanumeric()) {
            row.key_name.insert(0, '\'');
        }
        csv.serialize(row).expect(infallible);
    }
    csv.into_inner().expect(infallible)
}
