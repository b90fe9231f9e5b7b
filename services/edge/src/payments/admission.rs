//! From a request for a priced tool to the one call that its payment buys.

use std::{sync::Arc, time::Duration};

use geomcp_bus::{CallId, Error as BusError, LedgerEntry, after, digest, now, ride_out, until};
use geomcp_gate::Entry;
use geomcp_protocol::{RequestId, RpcError, code};
use geomcp_wire::bus::{Call, Purchase};
use geomcp_x402::{Address, Offer, Payment, Price, Verdict};
use serde_json::{json, value::RawValue};

use super::{demand, repeat, task};
use crate::{
    Edge,
    calls::{self, LoggedCall, StreamName},
    client::Client,
    refusal::{Refusal, Result},
    reply::Reply,
};

/// What an authorisation is asked to last beyond its call, for signing it and for settling.
const SPARE_TIME: Duration = Duration::from_secs(120);
/// A rival's claim shows a moment after it has beaten ours.
const RACE_PAUSE: Duration = Duration::from_millis(50);
const RACES: usize = 20;
const USED: &str = "payment_already_used: it was presented with another request";

pub struct Order<'a> {
    pub id: &'a RequestId,
    pub call: Call,
    pub as_task: bool,
    pub payment: Option<Box<RawValue>>,
}

enum Admission {
    Claimed(StreamName),
    Repeated(Reply),
    Declined(String),
}

pub async fn sell(
    edge: &Arc<Edge>,
    client: &Client,
    mut order: Order<'_>,
    entry: &mut Entry,
) -> Result<Reply> {
    edge.payments.facilitator()?;
    let offer = offer(edge, client, &order.call)?;
    let admission = match order.payment.as_ref().map(|json| Payment::parse(json.get())) {
        None => Admission::Declined("payment required".into()),
        Some(Err(reason)) => Admission::Declined(reason),
        Some(Ok(payment)) => admit(edge, client, &mut order, &payment, &offer, entry).await?,
    };
    let Order { id, mut call, as_task, .. } = order;
    match admission {
        Admission::Repeated(reply) => Ok(reply),
        Admission::Declined(reason) => {
            entry.end("payment_required");
            if as_task && !client.revision.is_stateless() {
                return Err(demand::error(offer.demand(&reason)));
            }
            Ok(client.reply(id, demand::result(&offer.demand(&reason))))
        }
        Admission::Claimed(name) => {
            // Notifications can carry data, and would arrive before settlement.
            (call.progress_token, call.log_rank) = (None, None);
            let logged = LoggedCall::submit(edge, client, name, call).await?;
            entry.leave_to_worker();
            if !as_task {
                return calls::relay(edge, client, logged).await;
            }
            task::settle_at_its_end(edge, client, &logged);
            calls::start_task(edge, client, id, logged).await
        }
    }
}

fn offer(edge: &Edge, client: &Client, call: &Call) -> Result<Offer> {
    let plan = &client.principal.plan;
    let (price, pay_to) =
        (plan.prices[&call.name].parse::<Price>(), Address::checked(plan.pay_to()));
    let broken =
        |why: &str| RpcError::new(code::INTERNAL, format!("the tenant's plan is wrong: {why}"));
    let lifetime = (until(call.deadline) + SPARE_TIME).min(edge.bus.log_retention() / 2);
    let (price, pay_to) = (price.map_err(broken)?, pay_to.map_err(broken)?);
    Ok(Offer::new(&edge.payments.settings, &call.name, price, pay_to, lifetime))
}

async fn admit(
    edge: &Edge,
    client: &Client,
    order: &mut Order<'_>,
    payment: &Payment,
    offer: &Offer,
    entry: &mut Entry,
) -> Result<Admission> {
    let purchase = describe(edge, client, order, payment, offer);
    let mut place = None;
    for _ in 0..RACES {
        let earlier = edge.bus.purchase(client.tenant(), &purchase.id).await?;
        if let Some(LedgerEntry { purchase: earlier, .. }) = &earlier {
            if earlier.request != purchase.request {
                return Ok(Admission::Declined(USED.into()));
            }
            if let Some(reply) = repeat::answer(edge, client, order, earlier).await? {
                return Ok(Admission::Repeated(reply));
            }
        }
        // Only now, since the repeat of a paid call is owed its result whatever the quota.
        if place.is_none() {
            place = Some(edge.gate.begin_call(&client.principal, entry).await?);
        }
        let time = Duration::from_millis(now() as u64);
        let deadline = match payment.check(offer, time, edge.bus.log_retention()) {
            Ok(allowed) => after(allowed),
            Err(reason) => return Ok(Admission::Declined(reason)),
        };
        let sequence = earlier.map_or(0, |earlier| earlier.sequence);
        match edge.payments.facilitator()?.verify(payment, offer).await {
            Verdict::Valid => {}
            Verdict::Invalid { reason } => {
                // A twin of this request may have spent the payment meanwhile.
                let latest = edge.bus.purchase(client.tenant(), &purchase.id).await?;
                if latest.is_some_and(|latest| latest.sequence != sequence) {
                    continue;
                }
                return Ok(Admission::Declined(reason));
            }
            Verdict::Unavailable => {
                return Err(Refusal::unavailable(
                    "the payment facilitator is unavailable; nothing ran and nothing was charged",
                ));
            }
        }
        let (call, request_id) = (CallId::generate(), order.id.clone());
        let name = StreamName { call, is_task: order.as_task, request_id };
        let log = name.log(edge, client).subject().to_owned();
        let claim = Purchase { log, claimed: now(), ..purchase.clone() };
        let reserve = || edge.bus.reserve_payment(&order.call, &claim);
        if !ride_out(BusError::is_outage, reserve).await? {
            return Ok(Admission::Declined(USED.into()));
        }
        if edge.bus.swap_purchase(sequence, claim).await?.is_some() {
            order.call.deadline = order.call.deadline.min(deadline);
            order.call.payment = purchase.id;
            return Ok(Admission::Claimed(name));
        }
        tokio::time::sleep(RACE_PAUSE).await;
    }
    Err(Refusal::unavailable("this payment is in use; send the same request again"))
}

fn describe(
    edge: &Edge,
    client: &Client,
    Order { call, as_task, .. }: &Order<'_>,
    payment: &Payment,
    offer: &Offer,
) -> Purchase {
    let (principal, settings) = (&client.principal, &edge.payments.settings);
    let arguments = String::from_utf8_lossy(&call.arguments);
    Purchase {
        id: digest(&payment.identity()),
        tenant: client.tenant().into(),
        principal: principal.id.clone(),
        tool: call.name.clone(),
        request: digest(&json!([principal.id, call.name, arguments, as_task, payment]).to_string()),
        offer: json!(offer).to_string(),
        payment: json!(payment).to_string(),
        price: principal.plan.prices[&call.name].clone(),
        network: settings.network.clone(),
        asset: settings.asset.to_string(),
        pay_to: principal.plan.pay_to().into(),
        payer: payment.payer().to_string(),
        nonce: payment.nonce().into(),
        ..Purchase::default()
    }
}
