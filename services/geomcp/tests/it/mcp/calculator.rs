use serde_json::json;

use crate::support::{Cluster, STATELESS};

#[tokio::test]
async fn results_are_right_or_are_tool_errors() {
    let cluster = Cluster::start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await);
    for (arguments, expected) in [
        (json!({ "operation": "factorial", "value": 0 }), Ok(1.0)),
        (json!({ "operation": "factorial", "value": 10 }), Ok(3_628_800.0)),
        (json!({ "operation": "power", "value": -2, "exponent": 3 }), Ok(-8.0)),
        (json!({ "operation": "sqrt", "value": 144 }), Ok(12.0)),
        (json!({ "operation": "log", "value": 1000, "base": 10 }), Ok(3.0)),
        (json!({ "operation": "log", "value": 32, "base": 2 }), Ok(5.0)),
        (json!({ "operation": "cos", "value": 0 }), Ok(1.0)),
        (json!({ "operation": "factorial", "value": 1e18 }), Err("overflows")),
        (json!({ "operation": "factorial", "value": 2.5 }), Err("whole number")),
        (json!({ "operation": "sqrt", "value": -1 }), Err("no real value")),
        (json!({ "operation": "log", "value": 0 }), Err("above zero")),
        (json!({ "a": 1, "b": 0, "op": "divide" }), Err("division by zero")),
        (json!({ "a": 1e308, "b": 10, "op": "multiply" }), Err("overflows")),
        (json!({ "problem": "What is -12 divided by 4?" }), Ok(-3.0)),
        (json!({ "problem": "2 plus 3 times 4" }), Err("Which two numbers")),
    ] {
        let tool = match arguments.as_object().unwrap().keys().next().unwrap().as_str() {
            "operation" => "advanced_calculate",
            "problem" => "solve_math_problem",
            _ => "calculate",
        };
        match (client.try_call(tool, arguments.clone()).await, expected) {
            (Ok(actual), Ok(expected)) => assert_eq!(actual["result"], expected, "{arguments}"),
            (Err(actual), Err(cause)) => assert!(actual.contains(cause), "{actual}"),
            (actual, _) => panic!("{arguments} gave {actual:?}"),
        }
    }
}

#[tokio::test]
async fn a_session_keeps_its_last_fifty_for_the_tools_and_prompts_that_explain() {
    let cluster = Cluster::of_two().await;
    let keyed = cluster.client(&cluster.full_tenant("acme").await);
    let (client, sibling) = (keyed.initialized().await, keyed.initialized().await);
    let sums: Vec<_> = (1..=55).map(|a| json!({ "a": a, "b": 1, "op": "add" })).collect();
    client.call("batch_calculate", json!({ "calculations": sums })).await;
    let client = client.at(&cluster.edges[1]);
    let session = client.session.as_deref().unwrap();
    let history = client.read(&format!("calculator://history/{session}")).await;
    assert_eq!(
        (history["calculations"].as_array().unwrap().len(), &history["calculations"][0]["id"]),
        (50, &json!(6))
    );
    assert_eq!(client.read("calculator://history/55").await["result"], 56.0);
    assert_eq!(sibling.read("calculator://history/current").await["calculations"], json!([]));

    for explained in [
        client.call("explain_formula", json!({ "formula": "Pythagorean" })).await,
        client.call("calculator_assistant", json!({ "query": "what have I done?" })).await,
        client.result("prompts/get", json!({ "name": "explain-calculation" })).await,
        client.result("prompts/get", json!({ "name": "calculator-tutor" })).await,
    ] {
        assert!(explained.to_string().contains("55 + 1 = 56"), "{explained}");
    }
    let problems = json!({ "name": "generate-problems", "arguments": { "count": "3" } });
    assert!(client.result("prompts/get", problems).await.to_string().contains("Write 3 "));
    let topic = json!({ "name": "topic", "value": "a" });
    let complete =
        json!({ "ref": { "type": "ref/prompt", "name": "calculator-tutor" }, "argument": topic });
    let completed = client.result("completion/complete", complete).await;
    assert_eq!(completed["completion"]["values"], json!(["arithmetic", "algebra"]));

    let info = format!("session://info/{session}");
    assert_eq!(client.read(&info).await["calculations"], 55);
    assert_eq!(
        sibling.request("resources/read", json!({ "uri": info })).await["error"]["code"],
        -32002
    );
    assert_eq!(client.read("calculator://constants").await["pi"], std::f64::consts::PI);
    assert_eq!(client.read("formulas://library").await["formulas"][0]["name"], "quadratic formula");
}

#[tokio::test]
async fn without_a_session_the_history_hangs_on_a_private_handle() {
    let cluster = Cluster::start().await;
    let client = cluster.client(&cluster.full_tenant("acme").await).speaking(STATELESS);
    let handle =
        client.call("calculate", json!({ "a": 1, "b": 1, "op": "add" })).await["history_id"].take();
    let next = json!({ "a": 2, "b": 2, "op": "add", "history_id": handle });
    assert_eq!(client.call("calculate", next.clone()).await["id"], 2);
    let history = client.read(&format!("calculator://history/{}", handle.as_str().unwrap())).await;
    assert_eq!(history["calculations"][1]["expression"], "2 + 2");
    let stranger = cluster.client(&cluster.new_key("acme").await);
    assert!(stranger.try_call("calculate", next).await.unwrap_err().contains("unknown"));
}
