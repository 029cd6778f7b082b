use mountbus_tests::{Folder, Provider, Script, assert_mentions};
use serde_json::{Value, json};

fn lines(log: &str) -> Vec<Value> {
    log.lines()
        .map(|line| serde_json::from_str(line).unwrap_or_else(|cause| panic!("{cause}: {line}")))
        .collect()
}

#[tokio::test]
async fn in_json_every_line_of_a_servers_life_is_an_object() {
    let provider = Provider::start().await;
    let folder =
        Folder::using(&provider).variable("MOUNTBUS_LOG_FORMAT", "JSON").variable("MOUNTBUS_LOG", "info");
    let server = folder.serve().await;
    provider.will(Script::error(400, "two\nlines"));
    let session = server.link().await.begin("a private matter").await;

    let refused = lines(&folder.run(&["serve"]).await.stderr);
    assert_eq!(json!([refused[0]["level"], refused[0]["code"]]), json!(["ERROR", "busy"]));
    server.process.signal("TERM").await;
    let log = server.process.output().await.stderr;
    assert_mentions(&log, &["Serving", "Draining"]);
    assert!(!log.contains("private matter"));
    let ended = lines(&log).into_iter().find(|line| line["message"] == "a turn has ended").unwrap();
    assert_eq!(
        json!([ended["reason"], ended["code"], ended["span"]["op"]]),
        json!(["error", "provider_failed", "$prompt"])
    );
    assert_mentions(&format!("{} {}", ended["turn"], ended["error"]), &[&session, "two\\nlines"]);
}

#[tokio::test]
async fn a_level_or_a_format_that_is_unknown_is_refused() {
    for (variable, choice) in [("MOUNTBUS_LOG", "debug"), ("MOUNTBUS_LOG_FORMAT", "json")] {
        let refused = Folder::empty().variable(variable, "loud").run(&["ls"]).await;
        assert_eq!(refused.code, Some(1));
        assert_mentions(&refused.stderr, &[variable, choice]);
    }
}
