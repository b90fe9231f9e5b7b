use axum::body::Bytes;
use geomcp_wire::ingest::{
    ImportOptions, ImportReport, ImportRequest, ingest_service_client::IngestServiceClient,
};
use serde_json::{Value, json};
use tonic::{Code, Request, Status};

use super::{Desk, counts, table};
use crate::support::{Cluster, http};

async fn post(desk: &Desk, query: &str, file: String) -> (u16, Value) {
    let url = format!("{}/ingest/events?{query}", desk.cluster.base.url);
    let response = http().post(url).bearer_auth(&desk.tenant.key).body(file).send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap())
}

#[tokio::test]
async fn an_http_upload_gets_a_report_or_a_reason() {
    let cluster = Cluster::with().env("GEOMCP_INGEST__MAX_FILE_BYTES", "10000").start().await;
    let mut desk = Desk::on(cluster).await;
    let (status, answer) = post(&desk, "source=feed&set=type%3Dflood", table(0..3)).await;
    assert_eq!((status, counts(&answer["report"])), (200, [3, 0, 0, 0, 0]));
    assert_eq!(desk.count(json!({ "event_type": "flood" })).await, 3);

    let (status, answer) = post(&desk, "source=feed", table([0, 3, 3].into_iter()) + "x,,\n").await;
    assert_eq!((status, counts(&answer["report"])), (422, [1, 1, 0, 1, 1]));
    assert_eq!(post(&desk, "source=feed&dryrun=true", table(0..1)).await.0, 400);
    assert_eq!(post(&desk, "source=feed", table(0..500_000)).await.0, 413);

    desk.cluster.postgres_process = None;
    let (status, answer) = post(&desk, "source=feed", table(0..5)).await;
    assert_eq!(
        (status, answer),
        (503, json!({ "error": "the database is unavailable; try again shortly" }))
    );
    desk.cluster.start_postgres().await;
    assert_eq!(post(&desk, "source=feed", table(0..5)).await.0, 200);
    desk.tenant.key.clear();
    assert_eq!(post(&desk, "source=feed", table(0..1)).await.0, 401);
}

async fn stream(desk: &Desk, key: &str, file: &str) -> Result<ImportReport, Status> {
    let piece = |data| ImportRequest { options: None, data: Bytes::copy_from_slice(data) };
    let mut messages: Vec<_> = file.as_bytes().chunks(7).map(piece).collect();
    messages[0].options = Some(ImportOptions { source: "feed".into(), ..ImportOptions::default() });
    let mut request = Request::new(futures::stream::iter(messages));
    request.metadata_mut().insert("authorization", format!("Bearer {key}").parse().unwrap());
    let mut client = IngestServiceClient::connect(desk.cluster.base.url.clone()).await.unwrap();
    Ok(client.import(request).await?.into_inner().report.unwrap())
}

#[tokio::test]
async fn a_grpc_stream_may_be_cut_anywhere() {
    let desk = Desk::open().await;
    let lines = "{\"id\":1,\"time\":1735689600,\"title\":\"Überschwemmung\"}\n{\"id\":2}\n";
    let report = stream(&desk, &desk.tenant.key, lines).await.unwrap();
    assert_eq!((report.inserted, report.rejections[0].row), (1, 2));
    assert_eq!(desk.fetch("feed:1").await["title"], "Überschwemmung");
    assert_eq!(
        stream(&desk, &desk.tenant.key, "[{").await.unwrap_err().code(),
        Code::InvalidArgument
    );
    assert_eq!(stream(&desk, "wrong", lines).await.unwrap_err().code(), Code::Unauthenticated);
}
