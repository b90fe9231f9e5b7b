//! `geomcp usage --receipts`.

use geomcp_wire::control::ListReceiptsRequest;

use super::{
    Operator, answer,
    output::{Output, time_cell, write_out},
};

pub async fn print(
    mut control: Operator,
    asked: ListReceiptsRequest,
    output: Output,
    as_csv: bool,
) -> anyhow::Result<()> {
    let (mut receipts, mut next) = (Vec::new(), Some(String::new()));
    while let Some(cursor) = next {
        let mut csv = csv::WriterBuilder::new().has_headers(cursor.is_empty()).from_writer(vec![]);
        let request = ListReceiptsRequest { cursor, ..asked.clone() };
        let page = answer(control.list_receipts(request).await)?;
        if as_csv {
            page.receipts.iter().try_for_each(|receipt| csv.serialize(receipt))?;
            write_out(&csv.into_inner()?)?;
        } else {
            receipts.extend(page.receipts);
        }
        next = page.next_cursor;
    }
    if as_csv {
        return Ok(());
    }
    let header = ["TIME", "TENANT", "TOOL", "AMOUNT", "STATUS", "PAYER", "TRANSACTION", "REASON"];
    output.print(&receipts, header, receipts.iter().cloned(), |row| {
        let at = time_cell(row.at);
        [at, row.tenant, row.tool, row.amount, row.status, row.payer, row.transaction, row.reason]
    })
}
