//! A turn with signed thinking and a real command, held at each of its stages in each format, and stopped there.

use mountbus_tests::{AGENTS, Folder, Format, Provider, Reply, assert_mentions, eventually};

use super::*;

const TOOL: &str = "host_shell__run";

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Stage {
    Calling,
    AtTheCard,
    Running,
    AwaitingTheModel,
    CallingAgain,
}
use Stage::*;

/// Returns the turn once it is held at `stage`, with all that it has shown on disk. Each run adds a line to `trace`.
async fn held_at(
    stage: Stage,
    format: Format,
    provider: &Provider,
    link: &Link,
    folder: &Folder,
) -> Exchange {
    let (trace, asked) = (folder.path("trace"), provider.requests().len());
    let command = format!("echo ran >> {trace:?}; {}", if stage == Running { "sleep 600" } else { "true" });
    let whole = format.stream(&Reply::new("pondered", "Looking.", &[(TOOL, json!({"command": command}))]));
    let unfinished = Script::stream().write(&whole[..whole.find(TOOL).unwrap()]).hang();
    let whole = Script::stream().write(whole);
    match stage {
        Calling => provider.will(unfinished),
        AtTheCard | Running => provider.will(whole),
        AwaitingTheModel => provider.will(whole).will(Script::stream().hang()),
        CallingAgain => provider.will(whole).will(unfinished),
    };

    folder.write("trace", "");
    let mut turn = link.prompt(json!({"text": "go", "target": "host.shell"})).await;
    turn.until_text("Looking.").await;
    if stage >= AtTheCard {
        let card = turn.next_of("approval").await;
        if stage >= Running {
            answer(link, &card, "once").await;
            eventually("the command", async || !folder.read("trace").is_empty()).await;
        }
    }
    if stage >= AwaitingTheModel {
        turn.next_of("tool_result").await;
        eventually("the second request", async || provider.requests().len() == asked + 2).await;
    }
    if stage == CallingAgain {
        turn.until(|so_far| so_far.text.matches("Looking.").count() == 2).await;
    }
    let stored = async || link.transcript(&turn.session()).await["messages"][1]["seq"].as_u64();
    eventually("the save", async || stored().await >= Some(turn.seq())).await;
    turn
}

async fn check(format: Format) {
    let (provider, folder) = (Provider::start().await, Folder::empty());
    let settings = format!("providers.mock.kind = {:?}\nhost.shell.enabled = true\n", format.kind());
    folder.write("config.toml", provider.settings() + &settings);
    let mut server = folder.serve().await;
    for stage in [Calling, AtTheCard, Running, AwaitingTheModel, CallingAgain] {
        for is_killed in [false, true] {
            println!("{stage:?}; killed: {is_killed}");
            let mut link = server.link().await;
            let mut turn = held_at(stage, format, &provider, &link, &folder).await;
            if is_killed {
                server.kill().await;
                server = folder.serve().await;
                link = server.link().await;
            } else {
                link.ask(AGENTS, "$cancel", json!({"turnId": turn.turn()})).await;
                assert_eq!(turn.outcome().await.reason, "cancelled");
            }

            let asked = provider.requests().len();
            let next = link.follow_up(&turn.session(), "hi").await;
            assert_eq!((&*next.reason, &*next.text), ("complete", "re: hi"), "{next:?}");
            assert_eq!(provider.requests().len(), asked + 1, "a request was refused, and then mended");
            assert_eq!(folder.read("trace"), if stage >= Running { "ran\n" } else { "" });

            let request = provider.last();
            let told: Vec<_> =
                request.dialogue().into_iter().filter(|line| line.starts_with("tool: ")).collect();
            assert_eq!(told.len(), usize::from(stage >= AtTheCard), "{told:?}");
            let result = match stage {
                Calling => continue,
                AtTheCard => "did not allow",
                Running if is_killed => "outcome is unknown",
                Running => "Error (cancelled)",
                AwaitingTheModel | CallingAgain => r#""exitCode":0"#,
            };
            assert_mentions(&told[0], &[result]);
            assert_mentions(&request.body.to_string(), &["pondered"]);
        }
    }
}

#[tokio::test]
async fn a_session_in_chat_completions_goes_on_after_a_cancel_or_a_kill_at_any_stage() {
    check(Format::ChatCompletions).await;
}

#[tokio::test]
async fn a_session_in_messages_goes_on_after_a_cancel_or_a_kill_at_any_stage() {
    check(Format::Messages).await;
}

#[tokio::test]
async fn a_session_in_responses_goes_on_after_a_cancel_or_a_kill_at_any_stage() {
    check(Format::Responses).await;
}

#[tokio::test]
async fn a_session_in_gemini_goes_on_after_a_cancel_or_a_kill_at_any_stage() {
    check(Format::Gemini).await;
}
