use mountbus::Code;
use mountbus_tests::{CONFIG, assert_error, assert_mentions};

use super::*;

#[tokio::test]
async fn a_faulty_task_is_refused_with_its_place_and_nothing_is_saved() {
    let (chat, _) = with_job(GATED, "").await;
    let (before, gate) = (chat.folder().read("config.toml"), json!({"gate": "Go?"}));
    let second = |step: Value| json!({"steps": [gate, step]});
    let cases = [
        (
            second(json!({"name": "x", "call": "till:pya"})),
            vec!["tasks.new.steps", "step 2 (`x`)", "pya", "pay"],
        ),
        (second(json!({"call": "tlil:pay"})), vec!["step 2", "tlil"]),
        (second(json!({"call": "till:pay", "with": {"cents": "five"}})), vec!["step 2", "/cents"]),
        (second(json!({"call": "till:count"})), vec!["only a person"]),
        (second(json!({"call": "system.session_state:list"})), vec!["a run may call only"]),
        (second(json!({"call": "system.runs:start"})), vec!["a run may call only"]),
        (second(json!({"call": "nodes.a.system.runs:start"})), vec!["a run may call only"]),
        (second(json!({"ask": "Hi", "agent": "nobody"})), vec!["step 2", "nobody"]),
        (second(json!({"ask": "{{later}}"})), vec!["step 2", "{{later}}"]),
        (second(json!({"ask": "Hi", "gate": "Hi"})), vec!["step 2", "exactly one"]),
        (second(json!({"gate": "Hi", "wiht": 1})), vec!["step 2", "wiht"]),
        (second(json!({"gate": "Hi", "name": "step1"})), vec!["step 2", "taken"]),
        (second(json!({"link": "javascript:alert(1)"})), vec!["step 2", "https://"]),
        (json!({"steps": []}), vec!["tasks.new.steps", "1 to 100"]),
        (json!({"steps": [gate], "agent": "nobody"}), vec!["tasks.new.agent", "nobody"]),
        (
            json!({"steps": [gate], "project": "p", "schedule": "at dawn"}),
            vec!["tasks.new.schedule", "at dawn"],
        ),
        (json!({"steps": [gate], "project": "p", "schedule": "0 0 30 2 *"}), vec!["never comes"]),
        (json!({"steps": [gate], "schedule": "0 7 * * *"}), vec!["tasks.new.schedule", "`project`"]),
    ];
    for (task, facts) in cases {
        let refusal = chat.refusal(CONFIG, "set", json!({"key": "tasks.new", "value": task})).await;
        assert_error(&refusal, Code::BadConfig, &facts);
    }
    assert_eq!(chat.folder().read("config.toml"), before);
}

#[tokio::test]
async fn a_file_that_is_edited_by_hand_is_checked_too_however_it_was_saved() {
    let (chat, till) = with_job(GATED, "").await;
    let file = |op| {
        format!("\u{feff}[[Tasks.Job.Steps]]\r\nName = 'Pay'\r\nCALL = ' Till:{op} '\r\nwith.cents = 9\r\n")
    };
    chat.folder().write("config.toml", file("pya"));
    assert_mentions(
        text(&chat.ask(CONFIG, "list", json!({})).await["problem"]["message"]),
        &["line 1", "pya"],
    );
    rests(&chat, &start(&chat).await, "waiting").await;

    chat.folder().write("config.toml", file("pay"));
    rests(&chat, &start(&chat).await, "complete").await;
    assert_eq!(till.paid(), [9]);
}

#[tokio::test]
async fn a_task_whose_mount_is_away_cannot_start_and_blocks_no_other_setting() {
    let (chat, _) = with_job(GATED, "").await;
    chat.bus().unmount("till").await.unwrap();
    chat.set("export.md", false).await;
    assert_mentions(
        text(&chat.ask(RUNS, "tasks", json!({})).await["tasks"][0]["problem"]),
        &["step 2", "till"],
    );
    assert_eq!(
        chat.refusal(RUNS, "start", json!({"task": "job", "project": "p"})).await.code,
        Code::BadConfig
    );
}

#[tokio::test]
async fn a_schedule_starts_a_task_but_not_while_its_last_run_is_unfinished() {
    let (chat, _) = with_job(GATED, "").await;
    let every_second = json!({"schedule": "* * * * * *", "project": "p"});
    chat.set("tasks.job", every_second.clone()).await;
    chat.set("tasks.clock.steps", json!([{"link": "?mount=till"}])).await;
    chat.set("tasks.clock", every_second).await;
    let of = async |task: &str| {
        Vec::from_iter(listed(&chat, json!({})).await.into_iter().filter(|run| run["task"] == task))
    };
    eventually("three ticks", async || of("clock").await.len() >= 3).await;
    let [run] = &of("job").await[..] else { panic!("the runs overlap") };
    assert_eq!(run["scheduled"], true);
    decide(&chat, run, true).await;
    eventually("the next run", async || of("job").await.len() == 2).await;
}
