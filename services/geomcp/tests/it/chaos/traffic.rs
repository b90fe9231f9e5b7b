//! Faults of connections, readers and tools.

use rand::{RngExt, seq::IndexedRandom};

use super::{
    client::Client,
    history::Work,
    schedule::{Fault, Schedule},
    stack::EVENTS,
};
use crate::support::Link;

pub async fn cut(of_clients: &Link, of_nodes: &[Link], mut schedule: Schedule) {
    while let Some(fault) = schedule.next(2.0..10.0).await {
        let link = match fault {
            Fault::ClientConnectionCut => of_clients,
            _ => of_nodes.choose(&mut schedule.random).unwrap(),
        };
        let bytes = schedule.random.random_range(0..20_000);
        schedule.during(fault, link.cut_after(bytes)).await;
    }
}

pub async fn misbehave(mut tool_caller: Client, mut slow_reader: Client, mut schedule: Schedule) {
    while let Some(fault) = schedule.next(3.0..10.0).await {
        slow_reader.transport.stall = schedule.seconds(3.0..10.0);
        let (client, work) = match fault {
            Fault::ReaderStalls => (&mut slow_reader, Work::Export { rows: EVENTS }),
            Fault::ToolPanics => (&mut tool_caller, Work::Panic),
            _ => (&mut tool_caller, Work::Hang),
        };
        schedule.during(fault, async { drop(client.insist(work).await) }).await;
    }
}
