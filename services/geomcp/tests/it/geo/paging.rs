use serde_json::{Value, json};

use super::{
    desk::Desk,
    generate::Dice,
    model::{Event, keys, merged, returned_keys},
};

const CENTRE: (f64, f64) = (10.0, 179.0);

/// Rises along the order.
fn position(sort: &str, event: &Event) -> (f64, i64) {
    let time = event.occurred_at.as_microsecond();
    let key = match sort {
        "oldest" => return (0.0, time),
        "severity" => -(event.rank() as f64),
        "mag" => event.number("mag").map_or(f64::INFINITY, |mag| -mag),
        "mag asc" => event.number("mag").unwrap_or(f64::INFINITY),
        "status asc" => event.payload["status"].as_str().unwrap().as_bytes()[0].into(),
        // Equal distances may differ in their last bits, so their ties have no order to check.
        "distance" => return ((event.distance_km(CENTRE).unwrap() * 100.0).round(), 0),
        _ => 0.0,
    };
    (key, -time)
}

#[tokio::test]
async fn every_order_pages_through_ties_while_events_arrive() {
    let (desk, mut dice) = (Desk::open().await, Dice::new(4));
    let times = [dice.time(), dice.time(), dice.time()];
    let tied_events = |dice: &mut Dice, count| {
        let mut events = dice.events(count);
        events.iter_mut().for_each(|event| event.occurred_at = dice.pick(&times));
        events
    };
    let mut events = tied_events(&mut dice, 200);
    desk.insert(&events).await;

    for sort in ["newest", "oldest", "severity", "distance", "mag", "mag asc", "status asc"] {
        let mut arguments = json!({ "sort": sort });
        if sort == "distance" {
            arguments["near"] = json!(format!("{},{}", CENTRE.0, CENTRE.1));
        }
        let there_at_first =
            keys(events.iter().filter(|event| sort != "distance" || event.lat.is_some()));
        let mut found: Vec<Value> = Vec::new();
        loop {
            let arrivals = tied_events(&mut dice, 2);
            let page =
                desk.call("search", merged(&arguments, json!({ "limit": 1 + dice.below(40) })));
            let (page, ()) = tokio::join!(page, desk.insert(&arrivals));
            events.extend(arrivals);
            found.extend(page["results"].as_array().unwrap().clone());
            let Some(cursor) = page.get("next_cursor") else { break };
            arguments["cursor"] = cursor.clone();
        }

        assert!(returned_keys(&found).is_superset(&there_at_first), "{sort} skipped events");
        let model = |found: &Value| {
            events.iter().find(|event| found["external_id"] == event.external_id).unwrap()
        };
        assert!(
            found.iter().map(|found| position(sort, model(found))).is_sorted(),
            "{sort} is out of order"
        );
    }
}

#[tokio::test]
async fn a_page_ends_at_the_result_size_on_a_whole_event() {
    let desk = Desk::open().await;
    desk.execute(
        "INSERT INTO geo_events (tenant, external_id, event_type, occurred_at, payload)
         SELECT $1, n, 'alert', now(), json_build_object('text', repeat('\"', CASE n WHEN 9 THEN 65000 ELSE 1500 END))
         FROM generate_series(1, 40) AS n",
    )
    .await;

    let pages = desk.search_pages(&json!({ "limit": 1000 })).await;
    for page in &pages {
        let events = page["results"].as_array().unwrap();
        assert!(page.to_string().len() <= 40_000 || events.len() == 1);
    }
    assert!((4..8).contains(&pages.len()), "{} pages", pages.len());
    assert_eq!(returned_keys(&desk.search_all(&json!({})).await).len(), 40);
    let largest = desk.call("fetch", json!({ "id": "sql:9" })).await;
    assert_eq!(largest["payload"]["text"].as_str().unwrap().len(), 65_000);
}

#[tokio::test]
async fn a_cursor_serves_only_its_own_tenant_filter_and_sort() {
    let desk = Desk::open().await;
    let other = desk.neighbour("other").await;
    desk.insert(&Dice::new(5).events(20)).await;
    let cursor = desk.call("search", json!({ "limit": 1 })).await["next_cursor"].take();
    let damaged = &cursor.as_str().unwrap()[1..];

    for (desk, tool, arguments) in [
        (&other, "search", json!({ "cursor": cursor })),
        (&desk, "search", json!({ "cursor": cursor, "region": "JP" })),
        (&desk, "search", json!({ "cursor": cursor, "sort": "oldest" })),
        (&desk, "search", json!({ "cursor": damaged })),
        (&desk, "watch_events", json!({ "cursor": cursor })),
    ] {
        assert!(desk.refusal(tool, arguments).await.contains("does not belong to this query"));
    }
}
