use mountbus_tests::{Folder, Provider, Script, assert_mentions, column};
use serde_json::json;

async fn run(folder: &Folder, line: &str) -> String {
    folder.run(&line.split(' ').collect::<Vec<_>>()).await.success().into()
}

#[tokio::test]
async fn agents_are_made_granted_talked_to_and_removed() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let made =
        folder.spawn(&["agents", "set", "Rae", "--role", "reviewer", "--team", "support", "--persona", "-"]);
    made.feed("You doubt.\r\nYou check.\r\n").await.output().await.success();
    for grant in ["a.*,b --agent rae", "c --role Reviewer", "d --team support", "e --everyone"] {
        run(&folder, &format!("agents grant {grant}")).await;
    }
    run(&folder, "agents revoke b --agent rae").await;
    run(&folder, "agents set rae --model mock/large").await;
    assert_mentions(
        &run(&folder, "agents").await,
        &["agents.rae  reviewer  support  mock/large  a.*, c, d, e"],
    );
    assert_mentions(
        &folder.run(&["agents", "revoke", "c", "--agent", "rae"]).await.stderr,
        &["does not hold `c`"],
    );

    run(&folder, "send -m agents.rae hi").await;
    assert_mentions(&provider.last().system_prompt(), &["You doubt.\nYou check."]);
    run(&folder, "agents remove rae").await;
    assert_eq!(folder.run(&["agents", "--json"]).await.json()["agents"], json!([]));
}

#[tokio::test]
async fn send_uses_the_named_project_or_else_the_current_one() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let scratch = folder.run(&["send", "one"]).await;
    run(&folder, "projects create Blue --instructions Metres.").await;
    run(&folder, "projects switch blue").await;
    run(&folder, "send two").await;
    assert_mentions(&provider.last().system_prompt(), &["Metres."]);
    assert_mentions(&folder.run(&["send", "-p", "red", "three"]).await.stderr, &["no project \"red\" yet"]);
    folder.run(&["send", "-p", "", "four"]).await.success();
    run(&folder, &format!("projects bind red {}", scratch.session())).await;
    let projects = column(&folder.run(&["sessions", "--json"]).await.json(), "project");
    assert_eq!(projects, json!([null, "red", "Blue", "red"]));
    assert_eq!(
        column(&folder.run(&["sessions", "-p", "blue", "--json"]).await.json(), "title"),
        json!(["two"])
    );

    run(&folder, "projects archive red").await;
    run(&folder, "projects pause blue").await;
    assert_mentions(
        &run(&folder, "projects").await,
        &["Blue     current, paused  Metres.", "red      archived"],
    );
}

#[tokio::test]
async fn the_first_run_can_be_taken_by_command_and_send_never_shows_it() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider).variable("MOUNTBUS_CHAT__FIRST_RUN", "");
    assert_eq!(run(&folder, "config get chat.first_run").await, "true\n");
    assert_eq!(run(&folder, "send one").await.trim_end(), "re: one");
    run(&folder, "identity set --agent-name Juno --preset Mentor --trait humour=high").await;
    let shown = run(&folder, "identity set --user-name Sam").await;
    assert_mentions(&shown, &["Juno", "Sam", "warmth=high, formality=medium, detail=high, humour=high"]);
    assert_eq!(run(&folder, "send two").await.trim_end(), "re: two");
    provider.will(Script::says("Hello."));
    assert_eq!(
        [run(&folder, "identity greet").await, run(&folder, "identity greet").await],
        ["Hello.\n", ""]
    );
    assert_eq!(folder.run(&["identity", "reset", "--json"]).await.json(), json!({"stage": "new"}));
}
