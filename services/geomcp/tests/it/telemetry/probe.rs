use crate::support::{Cluster, output_of};

#[tokio::test]
async fn the_probe_resumes_on_another_edge_and_fails_when_it_cannot() {
    let mut cluster = Cluster::with().edges(2).start().await;
    let [one, other] = [0, 1].map(|n| cluster.edges[n].url["http://".len()..].to_owned());
    let both = ["probe", "--edge", &one, "--edge", &other];
    let said = output_of(&mut cluster.command(&both)).await;
    assert!(said.contains(&one) && said.contains(&other) && said.contains("Resumed"), "{said}");

    let complaint = async |cluster: &Cluster, arguments: &[&str]| {
        let output = cluster.command(arguments).output().await.unwrap();
        assert!(!output.status.success());
        String::from_utf8(output.stderr).unwrap()
    };
    assert!(complaint(&cluster, &both[..3]).await.contains("is the only edge"));
    cluster.edges[1].kill().await;
    assert!(complaint(&cluster, &both).await.contains("cannot reach"));

    let tenants = output_of(&mut cluster.command(&["tenant", "list"])).await;
    assert!(!tenants.contains("active"), "the probe left a tenant: {tenants}");
}
