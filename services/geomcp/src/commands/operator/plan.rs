use anyhow::{Context, ensure};
use bytesize::ByteSize;
use clap::Args;
use geomcp_wire::control::Plan;
use jiff::{Span, SpanRelativeTo};

#[derive(Args)]
#[command(next_help_heading = "Plan")]
pub struct PlanFlags {
    /// Set every limit to its highest value, except those given
    #[arg(long)]
    pub unlimited: bool,
    /// Requests per window, such as 1000/15m [default: 6000/1m]
    #[arg(long, value_name = "N/WINDOW", value_parser = rate)]
    rate: Option<(u64, u64)>,
    /// Tool calls at once [default: 100]
    #[arg(long, value_name = "N")]
    concurrent_calls: Option<u64>,
    /// Event streams and downloads at once [default: 1000]
    #[arg(long, value_name = "N")]
    open_streams: Option<u64>,
    /// Sessions that have neither ended nor expired [default: 20000]
    #[arg(long, value_name = "N")]
    sessions: Option<u64>,
    /// GEO events [default: 10000000]
    #[arg(long, value_name = "N")]
    stored_events: Option<u64>,
    /// Its share of the event log [default: 512MiB]
    #[arg(long, value_name = "SIZE")]
    log_bytes: Option<ByteSize>,
    /// Tool calls in a calendar month [default: 10000000]
    #[arg(long, value_name = "N")]
    monthly_calls: Option<u64>,
    /// The size at which a page of results ends [default: 40kB]
    #[arg(long, value_name = "SIZE")]
    result_bytes: Option<ByteSize>,
    /// Delete events that ended longer ago; 0 keeps them [default: 0]
    #[arg(long, value_name = "DAYS")]
    event_retention_days: Option<u64>,
    /// What a call costs, such as search=0.01; 0 makes it free again
    #[arg(long, value_name = "TOOL=AMOUNT", value_delimiter = ',', value_parser = price)]
    price: Vec<(String, String)>,
    /// The EVM address that priced calls pay
    #[arg(long, value_name = "ADDRESS")]
    pay_to: Option<String>,
}

impl PlanFlags {
    pub fn changes(&self) -> Plan {
        let (requests, window_seconds) = self.rate.unzip();
        Plan {
            requests,
            window_seconds,
            concurrent_calls: self.concurrent_calls,
            open_streams: self.open_streams,
            sessions: self.sessions,
            stored_events: self.stored_events,
            log_bytes: self.log_bytes.map(|size| size.as_u64()),
            monthly_calls: self.monthly_calls,
            result_bytes: self.result_bytes.map(|size| size.as_u64()),
            event_retention_days: self.event_retention_days,
            prices: self.price.iter().cloned().collect(),
            pay_to: self.pay_to.clone(),
        }
    }
}

fn price(text: &str) -> anyhow::Result<(String, String)> {
    let (tool, amount) = text.split_once('=').context("write it like search=0.01")?;
    Ok((tool.into(), amount.into()))
}

fn rate(text: &str) -> anyhow::Result<(u64, u64)> {
    let (requests, window) = text.split_once('/').context("write it like 1000/15m")?;
    let one = if window.starts_with(char::is_alphabetic) { "1" } else { "" };
    Ok((requests.parse()?, seconds(&format!("{one}{window}"))?.into()))
}

pub fn seconds(text: &str) -> anyhow::Result<u32> {
    let duration = text.parse::<Span>()?.to_duration(SpanRelativeTo::days_are_24_hours())?;
    ensure!(duration.subsec_nanos() == 0, "give whole seconds");
    u32::try_from(duration.as_secs()).context("the duration is out of range")
}
