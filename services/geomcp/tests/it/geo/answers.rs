//! What results look like.

use serde_json::{Value, json};

use super::{desk::Desk, generate::Dice, model::merged};

#[tokio::test]
async fn a_bare_sql_row_is_whole_in_search_fetch_and_resources() {
    let desk = Desk::open().await;
    desk.execute(
        "INSERT INTO geo_events (tenant, region, event_type, severity, occurred_at, payload)
         VALUES ($1, 'JP', 'a \"big\" wave', 'critical', '1960-05-24 05:00:00.25+09', E'{\\n\"height\": 6.10,\\r\\n\"port\": \"Ōfunato\"}')",
    )
    .await;

    let found = desk.call("search", json!({ "query": "ofunato" })).await["results"][0].take();
    let id = found["id"].as_str().unwrap();
    let expected = json!({
        "id": id, "title": "a \"big\" wave in JP", "url": format!("geo://events/{id}"), "source": "sql",
        "region": "JP", "event_type": "a \"big\" wave", "severity": "critical",
        "occurred_at": "1960-05-23T20:00:00.250Z", "payload": { "height": 6.1, "port": "Ōfunato" },
    });
    assert_eq!(found, expected);
    let chosen = desk.call("search", json!({ "fields": "region,height" })).await;
    assert_eq!(
        chosen["results"][0],
        json!({ "id": id, "region": "JP", "payload": { "height": 6.1 } })
    );

    let fetched = desk.call("fetch", json!({ "id": id })).await;
    assert!(fetched["text"].as_str().unwrap().ends_with("height: 6.10\nport: Ōfunato"));
    assert_eq!(fetched, merged(&expected, json!({ "text": fetched["text"] })));
    assert_eq!(desk.read(&format!("geo://events/{id}")).await, fetched);
    assert_eq!(desk.read("geo://regions/JP").await["results"], json!([expected]));
}

#[tokio::test]
async fn fetches_at_the_same_moment_each_get_their_own_event() {
    let desk = Desk::open().await;
    desk.insert(&Dice::new(13).events(20)).await;
    let events = desk.search_all(&json!({})).await;

    let twice = || events.iter().chain(&events);
    let fetches = twice().map(|event| desk.call("fetch", json!({ "id": event["id"] })));
    for (fetched, event) in futures::future::join_all(fetches).await.iter().zip(twice()) {
        assert_eq!(fetched["external_id"], event["external_id"]);
    }
}

#[tokio::test]
async fn time_buckets_are_filled_across_a_change_of_clocks() {
    let desk = Desk::open().await;
    desk.execute(
        "INSERT INTO geo_events (tenant, event_type, occurred_at)
         SELECT $1, 'storm', unnest('{2024-11-03 05:59Z, 2024-11-03 06:00Z, 2024-11-03 08:30Z}'::timestamptz[])",
    )
    .await;

    let answer =
        desk.call("aggregate", json!({ "group_by": "hour", "timezone": "America/New_York" })).await;
    let expected = json!([
        { "key": "2024-11-03T01:00:00-04:00", "value": 1 },
        { "key": "2024-11-03T01:00:00-05:00", "value": 1 },
        { "key": "2024-11-03T02:00:00-05:00", "value": 0 },
        { "key": "2024-11-03T03:00:00-05:00", "value": 1 },
    ]);
    assert_eq!(answer["groups"], expected);
    let busiest = desk
        .call("aggregate", json!({ "group_by": "year", "sort": "value", "from": "2000" }))
        .await;
    assert_eq!(busiest["groups"], json!([{ "key": "2024", "value": 3 }]));
}

#[tokio::test]
async fn describe_data_gives_types_ranges_and_common_values() {
    let desk = Desk::open().await;
    desk.execute(
        "INSERT INTO geo_events (tenant, event_type, occurred_at, payload)
         SELECT $1, 'flood', now(), json_build_object('level', n - 2, 'river', CASE WHEN n < 12 THEN 'Rhine' END)
         FROM generate_series(1, 12) AS n",
    )
    .await;

    let level = json!({ "name": "level", "type": "number", "events": 12, "min": -1, "max": 10, "distinct_values": 12 });
    let river = json!({
        "name": "river", "type": "string", "events": 11, "min": "Rhine", "max": "Rhine",
        "distinct_values": 1, "common_values": [{ "key": "Rhine", "value": 11 }],
    });
    let source = desk.call("describe_data", json!({})).await["sources"][0].take();
    assert_eq!(source["event_types"], json!([{ "key": "flood", "value": 12 }]));
    assert_eq!(source["fields"], json!([level, river]));
    assert_eq!(
        desk.call("describe_data", json!({ "field": "river" })).await["sources"][0]["fields"],
        json!([river])
    );
}

#[tokio::test]
async fn a_tenants_templates_join_and_replace_the_starters() {
    let desk = Desk::open().await;
    let other = desk.neighbour("other").await;
    desk.execute(
        "INSERT INTO prompt_templates (tenant, slug, category, title, template) VALUES
         ($1, 'handover', 'Desk', 'A handover', '{{a}} to {{ b }}, {{a}} {json} {{}}'),
         ($1, 'data-check', 'Desk', 'Our check', 'Look.')",
    )
    .await;

    let prompts = async |desk: &Desk, arguments| -> Vec<Value> {
        desk.call("get_prompts", arguments).await["prompts"].as_array().unwrap().clone()
    };
    let (own, starters) = (prompts(&desk, json!({})).await, prompts(&other, json!({})).await);
    assert_eq!(own.len(), starters.len() + 1);
    assert!(own.is_sorted_by_key(|prompt| prompt["title"].as_str()));
    assert_eq!(own[0]["variables"], json!(["a", "b"]));
    assert_eq!(prompts(&desk, json!({ "category": "desk" })).await.len(), 2);

    let asked = json!({ "name": "handover", "arguments": { "a": "{{b}}", "b": "Kim" } });
    let prompt = desk.client.result("prompts/get", asked).await;
    assert_eq!(prompt["messages"][0]["content"]["text"], "{{b}} to Kim, {{b}} {json} {{}}");
}
