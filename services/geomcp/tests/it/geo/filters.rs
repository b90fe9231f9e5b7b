use std::collections::BTreeMap;

use serde_json::json;

use super::{
    desk::Desk,
    generate::Dice,
    model::{Query, keys, returned_keys},
};

#[tokio::test]
async fn search_and_aggregate_agree_with_the_model_on_every_filter() {
    let (desk, mut dice) = (Desk::open().await, Dice::new(1));
    let events = dice.events(700);
    desk.insert(&events).await;

    let mut selective = 0;
    for _ in 0..250 {
        let query = dice.query();
        let expected = query.matches(&events);
        let paging = json!({ "sort": dice.pick(&["newest", "oldest"]), "limit": 2 + expected.len() / 3, "fields": "external_id" });
        let found = desk.search_all(&query.with(paging)).await;
        assert_eq!(returned_keys(&found), keys(expected.iter().copied()), "{}", query.arguments);
        let counted = desk.call("aggregate", query.arguments.clone()).await;
        assert_eq!(counted["total"], expected.len(), "{}", query.arguments);
        assert_eq!(counted["groups"][0]["value"], expected.len());
        selective += usize::from(!expected.is_empty() && expected.len() < events.len());
    }
    assert!(selective > 100, "only {selective} filters told events apart");
}

#[tokio::test]
async fn pages_of_small_areas_agree_with_the_model() {
    let (desk, mut dice) = (Desk::open().await, Dice::new(17));
    let events = dice.events(1500);
    desk.insert(&events).await;

    let mut paged = 0;
    for (lat, lon) in events.iter().filter_map(|event| event.lat.zip(event.lon)).take(80) {
        let mut query = Query::everything();
        if dice.one_in(2) {
            let radius = dice.pick(&[3.0, 11.0, 31.0]);
            query.add(
                json!({ "near": format!("{lat},{lon}"), "radius_km": radius }),
                move |event| event.distance_km((lat, lon)).is_some_and(|km| km <= radius),
            );
        } else {
            let side = dice.pick(&[0.125, 0.25, 1.0]);
            let east = lon + side - if lon + side > 180.0 { 360.0 } else { 0.0 };
            let edges = [lon, lat, east, (lat + side).min(90.0)];
            let bbox = edges.map(|edge| edge.to_string()).join(",");
            query.add(json!({ "bbox": bbox }), move |event| event.is_in_box(edges));
        }
        let expected = query.matches(&events);
        let paging =
            json!({ "sort": dice.pick(&["newest", "oldest"]), "limit": 2 + expected.len() / 4 });
        let found = desk.search_all(&query.with(paging)).await;
        assert_eq!(returned_keys(&found), keys(expected.iter().copied()), "{}", query.arguments);
        paged += usize::from(expected.len() > 4);
    }
    assert!(paged > 20, "only {paged} areas had several pages");
}

/// A search tests the newest few thousand events before it turns to an index.
#[tokio::test]
async fn matches_behind_thousands_of_newer_events_are_found() {
    let (desk, mut dice) = (Desk::open().await, Dice::new(2));
    let events = dice.events(200);
    desk.insert(&events).await;
    desk.execute(
        "INSERT INTO geo_events (tenant, external_id, event_type, occurred_at, lat, lon, title)
         SELECT $1, 'new' || n, 'flood', '2025-01-01Z'::timestamptz + n * interval '1 minute',
                CASE n WHEN 9000 THEN 45 ELSE -45 END, -90,
                CASE WHEN n % 500 = 0 THEN 'Pahala' END FROM generate_series(1, 9000) AS n",
    )
    .await;

    let with_word =
        events.iter().filter(|event| event.words.contains(&"pahala")).count() + 9000 / 500;
    let in_north = events.iter().filter(|event| event.lat >= Some(0.0)).count() + 1;
    for (filter, expected) in [
        (json!({ "query": "pahala", "limit": 10 }), with_word),
        (json!({ "bbox": "-180,0,180,90", "limit": 30 }), in_north),
        (
            json!({ "near": "-45,-90", "radius_km": 1, "limit": 1000, "fields": "external_id" }),
            8999,
        ),
    ] {
        assert_eq!(returned_keys(&desk.search_all(&filter).await).len(), expected, "{filter}");
    }
}

#[tokio::test]
async fn statistics_agree_with_the_model() {
    let (desk, mut dice) = (Desk::open().await, Dice::new(3));
    let events = dice.events(400);
    desk.insert(&events).await;

    for _ in 0..60 {
        let query = dice.query();
        let metric = dice.pick(&["sum", "avg", "min", "max", "p50", "p95"]);
        let group_by = dice.pick(&["status", "cell:45", "region"]);
        let mut groups = BTreeMap::<_, Vec<f64>>::new();
        for event in query.matches(&events) {
            let corner = |degrees: f64| (degrees / 45.0).floor() as i32 * 45;
            let cell = |(lat, lon): (f64, f64)| {
                format!(
                    "{},{}",
                    corner(lat.min(89.0)),
                    corner(if lon == 180.0 { -180.0 } else { lon })
                )
            };
            let key = match group_by {
                "status" => event.payload["status"].clone(),
                "region" => json!(event.region),
                _ => json!(event.lat.zip(event.lon).map(cell)),
            };
            groups.entry(key.to_string()).or_default().extend(event.number("mag"));
        }

        let arguments =
            query.with(json!({ "group_by": group_by, "metric": metric, "field": "mag" }));
        let answer = desk.call("aggregate", arguments.clone()).await;
        assert_eq!(answer["groups"].as_array().unwrap().len(), groups.len(), "{arguments}");
        for group in answer["groups"].as_array().unwrap() {
            let expected = statistic(metric, groups[&group["key"].to_string()].clone());
            let rounded = |value: Option<f64>| value.map(|value| (value * 1e7).round());
            assert_eq!(rounded(group["value"].as_f64()), rounded(expected), "{arguments}: {group}");
        }
    }
}

fn statistic(metric: &str, mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let sum: f64 = values.iter().sum();
    let fraction = match metric {
        "sum" => return Some(sum),
        _ if values.is_empty() => return None,
        "avg" => return Some(sum / values.len() as f64),
        "min" => 0.0,
        "p50" => 0.5,
        "p95" => 0.95,
        _ => 1.0,
    };
    let place = fraction * (values.len() - 1) as f64;
    let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
    Some(below + (above - below) * place.fract())
}

#[tokio::test]
async fn an_uncommon_word_pages_in_order_through_days_and_years() {
    let desk = Desk::open().await;
    // A burst at each end sets the stretches of time that a search tries: days, and months.
    desk.execute(
        "INSERT INTO geo_events (tenant, external_id, event_type, occurred_at, title)
         SELECT $1, 'new' || n, 'flood', '2025-01-01Z'::timestamptz + n * interval '1 second', NULL
         FROM generate_series(1, 4100) AS n
         UNION ALL SELECT $1, 'old' || n, 'flood', '2020-01-01Z'::timestamptz - n * interval '30 seconds', NULL
         FROM generate_series(1, 4100) AS n
         UNION ALL SELECT $1, n::text, 'flood', '2020-01-01Z'::timestamptz
             + interval '1827 days' * (1 - cos(pi() * n / 100)) / 2, 'Pahala'
         FROM generate_series(1, 99) AS n",
    )
    .await;

    let oldest_first: Vec<_> = (1..100).map(|n| json!(n.to_string())).collect();
    for sort in ["oldest", "newest"] {
        let found = desk.search_all(&json!({ "query": "pahala", "sort": sort, "limit": 2 })).await;
        let mut found: Vec<_> = found.iter().map(|event| event["external_id"].clone()).collect();
        if sort == "newest" {
            found.reverse();
        }
        assert_eq!(found, oldest_first, "{sort}");
    }
}
