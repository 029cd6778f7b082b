//! Whole turns, with their tools and their store, on each format.

use mountbus::actor;
use mountbus_tests::{AGENTS, Provider, assert_mentions};

use super::*;

pub struct Clock;

/// A clock.
#[actor]
impl Clock {
    /// The time.
    #[op(read)]
    fn now(&self) -> &'static str {
        "noon"
    }
}

/// Has the model think, call a tool, think again and answer.
fn will_look(provider: &Provider, mark: &str) {
    let first = Reply::new(&format!("{mark} before"), "Looking.", &[("clock__now", json!({}))]);
    provider.will(Script::replies(first)).will(Script::replies(Reply::new(
        &format!("{mark} after"),
        "Noon.",
        &[],
    )));
}

#[tokio::test]
async fn a_session_moves_across_every_format_and_each_model_is_sent_only_its_own_reasoning() {
    let mut chat = Chat::on_disk().await;
    let mut session = Value::Null;
    for (turns, format) in Format::ALL.into_iter().chain(Format::ALL).enumerate() {
        chat = chat.restart().await;
        chat.bus().mount("clock", || Clock).await.unwrap();
        let name = format.kind();
        chat.set(&format!("providers.{name}.base_url"), &*chat.provider.url).await;
        chat.set(&format!("providers.{name}.kind"), name).await;
        will_look(&chat.provider, &format!("{name} thought {turns}"));
        let prompt = json!({"text": "When?", "target": "clock", "model": format!("{name}/small"), "sessionId": session});
        let mut turn = chat.prompt(prompt).await;
        let outcome = turn.outcome().await;
        session = turn.session().into();

        assert_eq!((&*outcome.reason, outcome.error, outcome.notices), ("complete", None, vec![]));
        // No request was refused and mended.
        assert_eq!(chat.provider.requests().len(), 2 * (turns + 1));
        let request = chat.provider.last();
        assert_eq!(request.format(), Some(format));
        assert_eq!(
            request
                .dialogue()
                .iter()
                .filter(|line| line.starts_with("tool: ") && line.contains("noon"))
                .count(),
            turns + 1
        );
        let sent = request.body.to_string();
        for earlier in 0..=turns {
            assert_eq!(
                sent.contains(&format!("thought {earlier} before")),
                earlier % 4 == turns % 4,
                "{earlier} in {sent}"
            );
        }
        if turns >= 4 && format != Format::ChatCompletions {
            assert_mentions(&sent, &[&format!("{name} signed {name} thought {} after", turns - 4)]);
        }
    }
}

#[tokio::test]
async fn after_a_reply_of_thinking_alone_no_blank_block_is_sent() {
    for format in Format::ALL {
        let chat = speaking(format).await;
        chat.provider.will(Script::replies(Reply::new("hm", "", &[])));
        let mut turn = chat.prompt(json!({"text": "one"})).await;
        assert_eq!(turn.outcome().await.notices.len(), 1, "the user is told");
        assert_eq!(chat.follow_up(&turn.session(), "two").await.reason, "complete");
        assert_eq!(
            (chat.provider.last().dialogue(), chat.provider.requests().len()),
            (vec!["user: one\n\ntwo".into()], 2)
        );
    }
}

#[tokio::test]
async fn a_step_that_is_cancelled_after_its_signature_leaves_a_valid_history() {
    for format in Format::ALL {
        let chat = speaking(format).await;
        chat.bus().mount("clock", || Clock).await.unwrap();
        let whole = format.stream(&Reply::new("hm", "Looking.", &[("clock__now", json!({}))]));
        chat.provider.will(Script::stream().write(&whole[..whole.find("clock__now").unwrap()]).hang());
        let mut turn = chat.prompt(json!({"text": "one", "target": "clock"})).await;
        turn.until_text("Looking.").await;
        chat.ask(AGENTS, "$cancel", json!({"turnId": turn.turn()})).await;
        assert_eq!(chat.follow_up(&turn.session(), "two").await.reason, "complete");
        assert_eq!(
            (&*chat.provider.last().dialogue()[1], chat.provider.requests().len()),
            ("assistant: Looking.", 2)
        );
    }
}
