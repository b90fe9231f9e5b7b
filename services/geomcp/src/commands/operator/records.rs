//! `geomcp usage` and `geomcp audit`.

use clap::Args;
use geomcp_control::usage_csv;
use geomcp_wire::{
    Time,
    control::{ListAuditRequest, ListReceiptsRequest, ListUsageRequest},
};

use super::{
    answer, connect,
    output::{Output, time_cell, write_out},
    receipts, time_ago,
};
use crate::settings::Settings;

const AUDIT_PAGE: usize = 5000;

#[derive(Args)]
struct Selection {
    /// Only this tenant's [default: all]
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    tenant: String,
    /// A time, or a duration such as 7d for that long ago
    #[arg(long, value_name = "WHEN", value_parser = time_ago)]
    from: Option<Time>,
    /// The end, which is left out
    #[arg(long, value_name = "WHEN", value_parser = time_ago)]
    to: Option<Time>,
    #[command(flatten)]
    output: Output,
}

#[derive(Args)]
pub struct UsageArguments {
    #[command(flatten)]
    selection: Selection,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// List each payment instead
    #[arg(long)]
    receipts: bool,
}

pub async fn usage(settings: &Settings, arguments: UsageArguments) -> anyhow::Result<()> {
    let Selection { tenant, from, to, output } = arguments.selection;
    if arguments.receipts {
        let asked = ListReceiptsRequest { tenant, from, to, cursor: String::new() };
        return receipts::print(connect(settings)?, asked, output, arguments.csv).await;
    }
    let (mut control, mut rows, mut next) = (connect(settings)?, Vec::new(), Some(String::new()));
    while let Some(cursor) = next {
        let is_first = cursor.is_empty();
        let request = ListUsageRequest { tenant: tenant.clone(), from, to, cursor };
        let page = answer(control.list_usage(request).await)?;
        match arguments.csv {
            true => write_out(&usage_csv(&page.rows, is_first))?,
            false => rows.extend(page.rows),
        }
        next = page.next_cursor;
    }
    if arguments.csv {
        return Ok(());
    }
    let header = ["HOUR", "TENANT", "PRINCIPAL", "KEY NAME", "TOOL", "CALLS", "ERRORS", "REVENUE"];
    output.print(&rows, header, rows.iter().cloned(), |row| {
        let (calls, errors) = (row.calls.to_string(), row.errors.to_string());
        let hour = time_cell(row.hour);
        [hour, row.tenant, row.principal, row.key_name, row.tool, calls, errors, row.revenue]
    })
}

#[derive(Args)]
pub struct AuditArguments {
    #[command(flatten)]
    selection: Selection,
    /// Only those of this key id, ISSUER#SUBJECT or `operator`
    #[arg(long, value_name = "ID", default_value = "", hide_default_value = true)]
    principal: String,
    /// Only this MCP method or action, such as tools/call
    #[arg(long, default_value = "", hide_default_value = true)]
    action: String,
    /// How many, from the newest
    #[arg(long, value_name = "N", default_value_t = 100)]
    limit: usize,
}

pub async fn audit(settings: &Settings, arguments: AuditArguments) -> anyhow::Result<()> {
    let AuditArguments { selection, principal, action, limit } = arguments;
    let Selection { tenant, from, to, output } = selection;
    let asked = ListAuditRequest { tenant, principal, action, from, to, ..Default::default() };
    let (mut control, mut records, mut next) =
        (connect(settings)?, Vec::new(), Some(String::new()));
    while let Some(cursor) = next.filter(|_| records.len() < limit) {
        let limit = (limit - records.len()).min(AUDIT_PAGE) as u32;
        let page =
            answer(control.list_audit(ListAuditRequest { cursor, limit, ..asked.clone() }).await)?;
        records.extend(page.records);
        next = page.next_cursor;
    }
    let header = ["TIME", "TENANT", "PRINCIPAL", "ACTION", "TARGET", "OUTCOME", "MS"];
    output.print(&records, header, records.iter().cloned(), |row| {
        let (at, duration) = (time_cell(row.at), row.duration_ms.to_string());
        [at, row.tenant, row.principal, row.action, row.target, row.outcome, duration]
    })
}
