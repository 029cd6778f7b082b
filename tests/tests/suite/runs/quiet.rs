//! Agents that work in the background.

use mountbus_tests::{SESSIONS, Script, assert_mentions, column};

use super::*;

const ASK: &str = r#"{ name = "look", ask = "Look around." }"#;
const CLERK: &str = "agents.clerk.mounts = 'till, system.session_state'\ntasks.job.agent = 'clerk'";

fn last_results(chat: &Chat) -> Vec<String> {
    let told = chat.provider.last().messages().into_iter().filter(|message| message["role"] == "tool");
    told.map(|message| text(&message["content"]).into()).collect()
}

#[tokio::test]
async fn a_run_that_says_nothing_leaves_one_line_and_no_chat() {
    let (chat, _) = with_job(ASK, CLERK).await;
    chat.provider.will(Script::calls(&[("till__echo", json!({"word": "hush"}))]));
    chat.provider.will(Script::stream().thinking("hush").token("All is well.").finish());
    let run = rests(&chat, &start(&chat).await, "complete").await;
    assert_eq!(run["summary"], "Finished, with nothing to report");
    assert_eq!(run["steps"][0]["evidence"], "All is well.");
    assert!(chat.transcripts().await.is_empty());
    assert_eq!(chat.folder().files_holding("hush"), [] as [String; 0]);
}

#[tokio::test]
async fn a_message_is_unread_in_the_agents_chat_and_stays_out_of_its_history() {
    let (chat, _) = with_job(ASK, CLERK).await;
    for said in ["Kettles are low.", "Cups too."] {
        chat.provider.will(Script::calls(&[("system_runs__send_message", json!({"text": said}))]));
        assert_eq!(rests(&chat, &start(&chat).await, "complete").await["messages"], 1);
    }
    let [thread] = &chat.transcripts().await[..] else { panic!("not one chat") };
    assert_eq!(
        json!([thread["targetKey"], thread["project"], thread["unread"]]),
        json!(["agents.clerk", "p", 2])
    );
    assert_eq!(column(&thread["messages"], "text"), json!(["Kettles are low.", "Cups too."]));
    chat.follow_up(text(&thread["sessionId"]), "Thanks").await;
    assert_eq!(chat.provider.last().dialogue(), ["user: Thanks"]);
}

#[tokio::test]
async fn a_task_reads_its_own_agents_chats_and_no_others() {
    let (chat, _) = with_job(ASK, CLERK).await;
    for (target, project, said) in
        [("agents.clerk", "p", "mine"), ("system.agents", "p", "theirs"), ("agents.clerk", "q", "elsewhere")]
    {
        chat.turn(json!({"text": said, "target": target, "project": project})).await;
    }
    let sessions = column(&chat.ask(SESSIONS, "list", json!({})).await["sessions"], "sessionId");
    let read = |tool, place: usize| (tool, json!({"sessionId": sessions[place]}));
    chat.provider.will(Script::calls(&[
        ("system_runs__chats", json!({})),
        read("system_runs__read_chat", 2),
        read("system_runs__read_chat", 1),
        read("system_runs__read_chat", 0),
        read("system_session_state__read", 1),
    ]));
    rests(&chat, &start(&chat).await, "complete").await;
    let results = last_results(&chat);
    assert_mentions(&results[0], &["mine"]);
    assert_mentions(&results[1], &["re: mine"]);
    assert!(results[2..].iter().all(|result| result.starts_with("Error")), "{results:?}");
    assert!(!["theirs", "elsewhere"].iter().any(|other| results.concat().contains(other)), "{results:?}");
}

#[tokio::test]
async fn an_agents_card_is_a_gate_that_outlives_a_restart() {
    let (chat, till) = with_job(ASK, CLERK).await;
    chat.provider
        .will(Script::calls(&[("till__pay", json!({"cents": 1})), ("till__pay", json!({"cents": 2}))]));
    let run = start(&chat).await;
    assert_eq!(decide(&chat, &run, true).await["call"]["arguments"], json!({"cents": 1}));
    rests(&chat, &run, "waiting").await;
    assert_eq!(chat.ask("system.approvals", "waiting", json!({})).await["cards"], json!([]));
    let chat = chat.restart().await;
    till.mount(&chat).await;
    decide(&chat, &run, false).await;
    rests(&chat, &run, "complete").await;
    assert_eq!((till.paid(), chat.provider.requests().len()), (vec![1], 2));
    assert_mentions(&last_results(&chat)[1], &["denied"]);
}

#[tokio::test]
async fn a_retry_goes_on_from_the_agents_last_call() {
    let (chat, till) = with_job(ASK, &format!("{CLERK}\napprovals.allow = 'till'")).await;
    chat.provider.will(Script::calls(&[("till__pay", json!({"cents": 1}))])).will(Script::error(400, "boom"));
    let run = rests(&chat, &start(&chat).await, "failed").await;
    assert_mentions(text(&run["summary"]), &["boom"]);
    control(&chat, &run, "retry").await;
    rests(&chat, &run, "complete").await;
    assert_eq!((till.paid(), last_results(&chat).len()), (vec![1], 1));
}

#[tokio::test]
async fn an_outside_channel_is_forwarded_only_for_a_mention_or_when_urgent() {
    let (chat, _) = with_job(ASK, CLERK).await;
    let posts = [
        ("lunch?", false),
        ("mail me@local.example", false),
        ("@locality", false),
        ("Ask @Local.", false),
        ("fire", true),
    ];
    let mut forwarded = Vec::new();
    for (said, urgent) in posts {
        let post = json!({"agent": "agents.clerk", "from": "#floor", "text": said, "urgent": urgent});
        forwarded.push(chat.ask(INBOX, "post", post).await["forwarded"].take());
    }
    assert_eq!(forwarded, [false, false, false, true, true]);
    let said = column(&chat.transcripts().await[0]["messages"], "text");
    assert_eq!(said, json!(["From #floor:\nAsk @Local.", "Urgent, from #floor:\nfire"]));
}

#[tokio::test]
async fn a_stop_hears_an_agents_write_out_and_keeps_nothing_of_its_work() {
    let (chat, till) = with_job(ASK, &format!("{CLERK}\napprovals.allow = 'till'")).await;
    let calls = [("till__pay_slowly", json!({})), ("till__pay", json!({"cents": 3}))];
    chat.provider.will(Script::calls(&calls));
    let run = start(&chat).await;
    eventually("the write", async || till.paid() == [1]).await;
    control(&chat, &run, "stop").await;
    till.slow.open();
    eventually("its result", async || !chat.folder().read("runs").contains(r#""inDoubt":true"#)).await;
    assert_eq!((escalations(&chat).await, till.paid()), (json!([]), vec![1]));
    assert!(!chat.folder().read("runs").contains("pay_slowly"));
}

#[tokio::test]
async fn after_a_restart_an_agent_waits_for_its_hosts_mounts() {
    let steps = format!("{{ gate = 'Go?' }}, {ASK}");
    let (chat, till) = with_job(&steps, &format!("{CLERK}\napprovals.allow = 'till'")).await;
    let run = rests(&chat, &start(&chat).await, "waiting").await;
    let chat = chat.restart().await;
    chat.provider.will(Script::calls(&[("till__pay", json!({"cents": 1}))]));
    decide(&chat, &run, true).await;
    // Time enough to go on without them.
    tokio::time::sleep(std::time::Duration::from_millis(300)).await;
    till.mount(&chat).await;
    rests(&chat, &run, "complete").await;
    assert_eq!(till.paid(), [1]);
}
