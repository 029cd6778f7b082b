//! Processes that fail to start, hang, die or flood.

use mountbus::Code;
use mountbus_tests::{Chat, Folder, Outcome, Script, Tether, assert_error, assert_mentions, eventually};
use serde_json::json;

use super::{SCRIPTED, SERVER, echoes, insides, node, over_stdio, scripted, state, times_asked};

fn through_bash(line: &str) -> String {
    format!("mcp.s.command = '/bin/bash'\nmcp.s.args = ['-c', {line:?}]\n")
}

#[tokio::test]
async fn a_server_that_fails_to_start_shows_why_blocks_no_chat_and_is_tried_again() {
    let folder = tempfile::tempdir().unwrap();
    let mended = folder.path().join("mended");
    let line =
        format!("[ -e {mended:?} ] && exec {} {SCRIPTED}; echo \"$A_TOKEN is no good\" >&2; exit 3", node());
    let chat = Chat::with(&(through_bash(&line) + "mcp.s.env.A_TOKEN = 'plain-words'")).await;
    let facts = ["exited with code 3", "[redacted] is no good"];
    assert_error(&chat.refusal(SERVER, "echo", json!({})).await, Code::Unavailable, &facts);
    let health = chat.ask(SERVER, "$ping", json!(null)).await;
    assert_eq!(health["status"], "failed");
    assert_mentions(health["detail"].as_str().unwrap(), &facts);
    assert_mentions(state(&chat).await["problem"].as_str().unwrap(), &facts);
    chat.provider.will(Script::says("Fine."));
    assert_eq!(chat.turn(json!({"text": "Hello"})).await, Outcome::complete("Fine."));

    std::fs::write(mended, "").unwrap();
    eventually("another try", async || chat.ask(SERVER, "$ping", json!(null)).await["status"] == "ok").await;
    echoes(&chat).await;
}

#[tokio::test]
async fn each_way_of_not_starting_is_named() {
    for (settings, cause) in [
        ("mcp.s.command = 'no-such-program'".into(), "cannot run `no-such-program`"),
        (through_bash("true") + "mcp.s.env.A = '${NO_SUCH_VARIABLE}'", "NO_SUCH_VARIABLE is not set"),
        ("mcp.s.url = '${NO_SUCH_VARIABLE}/mcp'".into(), "NO_SUCH_VARIABLE is not set"),
        (through_bash("sleep 600") + "mcp.s.startup_timeout_secs = 1", "did not start within 1s"),
    ] {
        let chat = Chat::with(&settings).await;
        assert_error(&chat.refusal(SERVER, "echo", json!({})).await, Code::Unavailable, &[cause]);
    }
}

#[tokio::test]
async fn a_server_that_is_silent_at_its_start_holds_no_chat_up_for_good() {
    let chat =
        Chat::with(&(through_bash("echo warming up >&2; sleep 600") + "mcp.s.startup_timeout_secs = 600"))
            .await;
    eventually("its stderr", async || state(&chat).await["stderr"] == "warming up").await;
    chat.provider.will(Script::says("Fine."));
    assert_eq!(chat.turn(json!({"text": "Hello"})).await.text, "Fine.");
    assert_error(&chat.refusal(SERVER, "echo", json!({})).await, Code::Unavailable, &["still starting"]);
}

#[tokio::test]
async fn cancelling_tells_the_server_and_spares_one_that_answers() {
    for quirk in ["", "newest"] {
        let chat = Chat::with(&over_stdio(&[SCRIPTED, quirk])).await;
        let pid = insides(&chat).await["pid"].take();
        for (op, count) in [("hang", 1), ("look", 2)] {
            let call = chat.send_as(op, SERVER, op, json!({})).await;
            eventually("the call to arrive", async || times_asked(&chat, op).await == 1).await;
            chat.ask(SERVER, "$cancel", json!({"requestId": op})).await;
            assert_eq!(call.refusal().await.code, Code::Cancelled);
            eventually("the notice", async || times_asked(&chat, "notifications/cancelled").await == count)
                .await;
        }
        assert_eq!(insides(&chat).await["pid"], pid);
    }
}

#[tokio::test]
async fn a_server_that_freezes_is_killed_and_started_again() {
    let mut tether = Tether::start().await;
    let line = tether.around(&format!("{} {SCRIPTED}", node()));
    let chat = Chat::with(&(through_bash(&line) + "mcp.s.timeout_secs = 5")).await;
    chat.ask(SERVER, "server.connect", json!(null)).await;
    assert_error(&chat.refusal(SERVER, "freeze", json!({})).await, Code::Timeout, &["outcome is unknown"]);
    tether.until_all_have_ended().await;
    chat.ask(SERVER, "server.connect", json!(null)).await;
    assert_eq!(times_asked(&chat, "freeze").await, 0);
}

#[tokio::test]
async fn a_server_that_dies_fails_its_calls_and_the_next_one_starts_it() {
    let chat = scripted().await;
    for _ in 0..3 {
        echoes(&chat).await;
        let waiting = chat.send(SERVER, "hang", json!({})).await;
        eventually("the call to arrive", async || times_asked(&chat, "hang").await == 1).await;
        for error in [chat.refusal(SERVER, "die", json!({})).await, waiting.refusal().await] {
            assert_error(&error, Code::Unavailable, &["outcome is unknown", "code 7", "out of luck"]);
            assert!(!error.retryable);
        }
    }
    echoes(&chat).await;
}

#[tokio::test]
async fn a_reply_of_100_mb_fails_only_its_own_call() {
    let chat = scripted().await;
    let pid = insides(&chat).await["pid"].take();
    assert_error(&chat.refusal(SERVER, "flood", json!({})).await, Code::Failed, &["larger than 8 MiB"]);
    assert_eq!(insides(&chat).await["pid"], pid);
}

#[tokio::test]
async fn no_descendant_outlives_mountbus_however_that_ends() {
    for is_killed in [false, true] {
        let (folder, mut tether) = (Folder::empty().variable("PATH", "/usr/bin:/bin"), Tether::start().await);
        let line = tether.around(&format!("trap '' TERM; sleep 600 & {} {SCRIPTED}; wait", node()));
        folder.write("config.toml", through_bash(&line));
        let server = folder.serve().await;
        echoes(&server.link().await).await;
        if is_killed {
            server.kill().await
        } else {
            drop(server.stop().await)
        }
        tether.until_all_have_ended().await;
    }
}

#[tokio::test]
async fn a_list_that_stalls_does_not_fail_the_call_that_changed_it() {
    let chat = Chat::with(&(over_stdio(&[SCRIPTED, "stalls"]) + "mcp.s.timeout_secs = 10")).await;
    chat.ask(SERVER, "server.connect", json!(null)).await;
    assert_eq!(chat.ask(SERVER, "grow", json!({})).await, "grew");
    echoes(&chat).await;
}

#[tokio::test]
async fn a_list_is_read_up_to_8_mib() {
    let chat = Chat::with(&over_stdio(&[SCRIPTED, "endless"])).await;
    assert_eq!(chat.ask(SERVER, "server.connect", json!(null)).await["tools"].as_array().unwrap().len(), 7);
}

#[tokio::test]
async fn the_error_of_a_tool_holds_no_secret() {
    let chat = Chat::with(&(over_stdio(&[SCRIPTED]) + "mcp.s.env.A_TOKEN = 'plain-words'")).await;
    let result = json!({"isError": true, "content": [{"type": "text", "text": "plain-words is no good"}]});
    assert_error(&chat.refusal(SERVER, "reply", result).await, Code::Failed, &["[redacted] is no good"]);
}
