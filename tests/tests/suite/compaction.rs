//! Conversations that outgrow the model's context.

use mountbus::{Code, actor};
use mountbus_tests::{Chat, Received, SESSIONS, Script, assert_mentions};
use serde_json::{Value, json};

const CONTEXT: usize = 2000;

fn is_for_a_summary(request: &Received) -> bool {
    request.prompt().ends_with("Write the summary.")
}

fn refused(chat: &Chat) -> usize {
    chat.provider.requests().iter().filter(|request| request.tokens() > CONTEXT).count()
}

fn saying(number: usize) -> String {
    format!("message {number} {}", "word ".repeat(20 + number % 7 * 10).trim_end())
}

async fn session_of(chat: &Chat, turns: usize) -> String {
    let session = chat.begin(&saying(1)).await;
    for number in 2..=turns {
        let outcome = chat.follow_up(&session, &saying(number)).await;
        assert_eq!((outcome.text, outcome.error), (format!("re: {}", saying(number)), None));
    }
    session
}

fn summaries(transcript: &Value) -> Vec<&Value> {
    let messages = transcript["messages"].as_array().unwrap().iter();
    let activity = messages.flat_map(|message| message["activity"].as_array().into_iter().flatten());
    activity.filter(|activity| activity["kind"] == "summary").collect()
}

#[tokio::test]
async fn a_thousand_turns_never_fail_and_only_the_first_long_request_is_refused() {
    let chat = Chat::start().await;
    chat.provider.limit_context(CONTEXT, true);
    let session = session_of(&chat, 1000).await;
    assert_eq!(refused(&chat), 1);

    let transcript = chat.transcript(&session).await;
    assert_eq!(transcript["messages"].as_array().unwrap().len(), 2000);
    let covered = summaries(&transcript).last().unwrap()["turns"].as_u64().unwrap() as usize;
    let kept = (covered + 1..=1000)
        .flat_map(|n| [format!("user: {}", saying(n)), format!("assistant: re: {}", saying(n))]);
    let (mut kept, sent) = (kept.collect::<Vec<_>>(), chat.provider.last().dialogue());
    kept.pop();
    assert!(kept.len() > 1 && sent[0].ends_with(&saying(covered + 1)), "{sent:#?}");
    assert_mentions(&sent[0], &["<earlier_conversation>\nre: Write the summary."]);
    assert_eq!(sent[1..], kept[1..]);

    // Every turn that has left the history was shown to the summariser.
    let summarised: String =
        chat.provider.requests().iter().filter(|it| is_for_a_summary(it)).map(Received::prompt).collect();
    assert_eq!((1..=covered).find(|n| !summarised.contains(&format!("User: message {n} "))), None);
}

#[tokio::test]
async fn a_refusal_that_names_no_size_teaches_one_that_outlives_a_restart() {
    let chat = Chat::on_disk().await;
    chat.provider.limit_context(CONTEXT, false);
    session_of(&chat, 30).await;
    let chat = chat.restart().await;
    session_of(&chat, 30).await;
    assert_eq!(refused(&chat), 1);
}

#[tokio::test]
async fn a_history_too_long_for_one_summary_is_summarised_in_pieces() {
    let chat = Chat::start().await;
    let session = session_of(&chat, 80).await;
    chat.provider.limit_context(CONTEXT, true);
    let before = chat.provider.requests().len();
    assert_eq!(chat.follow_up(&session, "the task in hand").await.text, "re: the task in hand");
    let requests = &chat.provider.requests()[before + 1..];
    assert!(requests.iter().all(|request| request.tokens() <= CONTEXT));
    let pieces: Vec<_> = requests.iter().filter(|it| is_for_a_summary(it)).map(Received::prompt).collect();
    assert!(pieces.len() > 5 && pieces[1..].iter().all(|piece| piece.contains("Summary so far: re: Write")));
}

#[tokio::test]
async fn a_failed_summary_loses_nothing() {
    let chat = Chat::with("providers.mock.max_retries = 0").await;
    let session = session_of(&chat, 12).await;
    let whole = chat.provider.last().dialogue().len();
    let tokens = chat.provider.last().tokens();
    chat.set("providers.mock.context_tokens", tokens * 4 / 5).await;
    chat.provider.will(Script::error(500, "boom"));
    let outcome = chat.follow_up(&session, "one").await;
    assert_mentions(&outcome.notices.concat(), &["sent whole", "boom"]);
    assert_eq!((&*outcome.text, chat.provider.last().dialogue().len()), ("re: one", whole + 2));

    chat.set("providers.mock.context_tokens", tokens / 2).await;
    chat.provider.will(Script::says(" "));
    chat.follow_up(&session, "two").await.assert_failed(
        "",
        Code::ContextTooLong,
        &["blank", "Nothing is lost"],
    );
    assert!(summaries(&chat.transcript(&session).await).is_empty());
    assert_eq!(chat.follow_up(&session, "three").await.text, "re: three");
    assert_mentions(&chat.provider.last().prompt(), &["two\n\nthree"]);
}

#[tokio::test]
async fn a_message_that_can_never_fit_is_not_sent_and_the_chat_goes_on() {
    let chat = Chat::with("providers.mock.context_tokens = 1000").await;
    let session = chat.begin("one").await;
    chat.follow_up(&session, &"long ".repeat(2000)).await.assert_failed("", Code::ContextTooLong, &["1000"]);
    assert_eq!(chat.provider.requests().len(), 1);
    assert_eq!(chat.follow_up(&session, "two").await.text, "re: two");
    assert_eq!(refused(&chat), 0);
}

#[tokio::test]
async fn a_summary_that_was_written_for_a_larger_context_is_shortened() {
    let chat = Chat::with("providers.mock.context_tokens = 24000").await;
    chat.provider.improvise(|line| match line {
        "Write the summary." => Script::says(&"gist".repeat(2400)),
        _ => Script::says("ok"),
    });
    let session = chat.begin(&"long ".repeat(13_000)).await;
    chat.follow_up(&session, "two").await;
    chat.set("providers.mock.context_tokens", 1500).await;
    assert_eq!(chat.follow_up(&session, "three").await.text, "ok");
    assert_eq!(summaries(&chat.transcript(&session).await).len(), 2);
    assert_mentions(&chat.provider.last().dialogue()[0], &["gist", "two"]);
}

#[tokio::test]
async fn an_imported_summary_cannot_stand_for_turns_to_come() {
    let chat = Chat::start().await;
    let export = json!({"sessionId": chat.begin("one").await, "format": "json"});
    let export = chat.ask(SESSIONS, "export", export).await;
    let mut document: Value = serde_json::from_str(export["content"].as_str().unwrap()).unwrap();
    document["messages"][1]["activity"] =
        json!([{"kind": "summary", "text": "gist", "turns": 99}, {"kind": "token", "text": "re: one"}]);
    let copy = chat.ask(SESSIONS, "import", json!({"document": document.to_string()})).await;
    chat.follow_up(copy["sessionId"].as_str().unwrap(), "two").await;
    assert_eq!(chat.provider.last().dialogue()[1..], ["assistant: re: one", "user: two"]);
}

struct Shelf;

#[actor]
impl Shelf {
    #[op(read)]
    fn read(&self, page: Value) -> String {
        format!("page {} {}", page["number"], "text ".repeat(60))
    }
}

#[tokio::test]
async fn a_long_turn_is_cut_between_its_steps_and_keeps_its_task() {
    let chat = Chat::with("providers.mock.context_tokens = 1500").await;
    chat.bus().mount("shelf", || Shelf).await.unwrap();
    chat.provider.improvise(|line| match line {
        "Write the summary." => Script::says("pages were read"),
        "more" => Script::says("no more"),
        _ => Script::calls(&[1, 2].map(|number| ("shelf__read", json!({"number": number})))),
    });
    chat.set("tools.max_steps", 9).await;
    let mut turn = chat.prompt(json!({"text": "read it all", "target": "shelf"})).await;
    assert_eq!(turn.outcome().await.reason, "step_limit");
    assert_eq!(turn.all_of("tool_result").len(), 18);
    assert!(turn.all_of("summary").len() > 1);
    // The provider refuses a call that is parted from its result.
    assert_eq!(chat.follow_up(&turn.session(), "more").await.text, "no more");
    for request in chat.provider.requests() {
        let (prompt, dialogue) = (request.prompt(), request.dialogue());
        if is_for_a_summary(&request) {
            assert_eq!(prompt.matches("Call: ").count(), prompt.matches("Result: ").count());
        } else if prompt.ends_with("more") {
            assert_mentions(&dialogue[0], &["pages were read"]);
        } else {
            assert_mentions(&dialogue[0], &["read it all"]);
        }
    }
}

#[tokio::test]
async fn the_summary_is_in_exports_and_holds_in_an_import_a_fork_and_after_a_restart() {
    let chat = Chat::on_disk().await;
    chat.set("providers.mock.context_tokens", 1500).await;
    let session = session_of(&chat, 12).await;
    let export = async |format| {
        chat.ask(SESSIONS, "export", json!({"sessionId": session, "format": format})).await["content"].take()
    };
    for format in ["md", "html"] {
        assert_mentions(
            export(format).await.as_str().unwrap(),
            &["Summary of the first", "re: Write the summary."],
        );
    }
    let imported = chat.ask(SESSIONS, "import", json!({"document": export("json").await})).await;
    let fork = chat.fork(&session, 12).await;
    chat.follow_up(&session, "next").await;
    let expected = chat.provider.last().dialogue();
    assert_mentions(&expected[0], &["<earlier_conversation>"]);

    let chat = chat.restart().await;
    for copy in [imported["sessionId"].as_str().unwrap(), &fork] {
        chat.follow_up(copy, "next").await;
        assert_eq!(chat.provider.last().dialogue(), expected);
    }
}

#[tokio::test]
async fn a_turn_that_is_moved_away_leaves_the_summary_too() {
    let chat = Chat::start().await;
    chat.provider.limit_context(CONTEXT, true);
    let session = session_of(&chat, 20).await;
    assert!(!summaries(&chat.transcript(&session).await).is_empty());
    let moved = chat.ask("system.topics", "move", json!({"turnId": format!("{session}.2")})).await;
    chat.send("system.agents", "$resume", moved).await.outcome().await;

    for session in [chat.fork(&session, 20).await, session] {
        let before = chat.provider.requests().len();
        assert_eq!(chat.follow_up(&session, "go on").await.text, "re: go on");
        let since = chat.provider.requests().split_off(before);
        let summarised: String =
            since.iter().filter(|it| is_for_a_summary(it)).map(Received::prompt).collect();
        assert_eq!(
            [1, 2, 3].map(|n| summarised.contains(&format!("User: message {n} "))),
            [true, false, true]
        );
    }
}
