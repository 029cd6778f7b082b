use mountbus_tests::{Provider, Script, assert_mentions};

use super::*;

#[tokio::test]
async fn a_run_is_started_noted_decided_and_recovered_with_no_server() {
    let (provider, folder) = (Provider::start().await, Folder::empty());
    let task = "tasks.job.inputs.what = 'What'\ntasks.job.steps = [{ gate = 'Send {{input.what}}?' }, { ask = 'Go.' }, { link = 'https://example.com/' }]";
    folder.write("config.toml", provider.settings() + task);
    let say = async |arguments: &[&str]| folder.run(arguments).await.success().to_owned();
    assert_mentions(&say(&["runs", "tasks"]).await, &["job", "what"]);
    let id = say(&["runs", "start", "job", "what=tea", "-p", "p"]).await;
    let (run, gate) = (&id.trim()[28..], format!("{}.1", &id.trim()[28..]));
    assert_mentions(&say(&["gates"]).await, &[&gate, "Send tea?", "1 waiting"]);
    assert_mentions(&say(&["runs", "pause", run]).await, &["Paused"]);
    say(&["runs", "resume", run]).await;
    assert_mentions(&say(&["gates", "note", &gate, "green", "only"]).await, &["waiting", "Note: green only"]);

    provider.will(Script::error(400, "boom"));
    say(&["gates", "approve", &gate]).await;
    assert_mentions(&folder.run(&["gates", "reject", &gate]).await.stderr, &["approved already"]);
    assert_mentions(&say(&["inbox", "-p", "p"]).await, &["open", "boom"]);
    let raised = folder.run(&["inbox", "--json"]).await.json()["escalations"][0]["escalationId"].take();
    assert_mentions(&say(&["inbox", "ack", &text(&raised)[28..]]).await, &["seen"]);
    assert_mentions(&say(&["runs"]).await, &[run, "failed"]);
    say(&["runs", "retry", run]).await;
    assert_mentions(&say(&["runs", "show", run]).await, &["Finished", "https://example.com/"]);
}

#[tokio::test]
async fn what_is_sent_to_a_chat_that_waits_at_a_gate_is_its_note() {
    let (provider, folder) = (Provider::start().await, Folder::empty());
    folder.write("config.toml", provider.settings() + "tasks.job.steps = [{ gate = 'Go?' }]");
    provider.will(Script::calls(&[("system_runs__start", json!({"task": "job"}))]));
    let sent = folder.run(&["send", "-p", "p", "--allow", "system.runs:start", "Start it"]).await;
    let noted = folder.run(&["send", "--session", sent.session(), "approve"]).await;
    assert_mentions(&noted.stderr, &["still waits"]);
    let gates = folder.run(&["gates", "--json"]).await.json();
    assert_eq!((&gates["gates"][0]["note"], provider.requests().len()), (&json!("approve"), 2));
}
