//! Handlers that never return, and what goes on working meanwhile.

use std::time::Duration;

use futures::{StreamExt, stream::FuturesUnordered};
use mountbus::{Code, protocol::builtin::Status};
use mountbus_tests::{Chat, Link, Outcome, assert_error, assert_mentions, eventually, soon};
use serde_json::json;

use super::probe::{Log, Probe, add, call, mounts, start, status};

const NEVER_RETURN: [(&str, &str); 2] = [("write_slowly", "writing"), ("block", "blocking")];

#[tokio::test]
async fn every_other_mount_and_the_chat_answer_while_one_panics_and_another_is_stuck() {
    for (op, started) in NEVER_RETURN {
        let (mut chat, log) = (Chat::start().await, Log::default());
        let (bus, link) = (chat.bus(), Link::socket(&chat.serve()).await);
        for mount in ["before", "faulty"] {
            Probe::at(&bus, mount, &log).await.unwrap();
        }
        Probe::at(&bus, "probe", &log).stuck_after(Duration::from_millis(50)).await.unwrap();
        let stuck = link.send("probe", op, json!(null)).await;
        log.until(started).await;
        Probe::at(&bus, "after", &log).await.unwrap();
        assert_eq!(link.refusal("faulty", "panic", json!(null)).await.code, Code::Panicked);

        for mount in ["before", "faulty", "after"] {
            assert_eq!(link.ask(mount, "add", json!(1)).await, 1);
        }
        assert_eq!(link.turn(json!({"text": "hi", "target": "before"})).await, Outcome::complete("re: hi"));
        eventually("`$ping` to notice", async || status(&bus, "probe").await == Status::Stuck).await;
        assert_mentions(link.ask("probe", "$ping", json!(null)).await["detail"].as_str().unwrap(), &[op]);

        let about_it = link.turn(json!({"text": "why?", "target": "probe"})).await;
        assert_eq!((&*about_it.text, about_it.notices.len()), ("re: why?", 1));
        assert_mentions(&about_it.notices[0], &["probe", "counters"]);
        let shown = chat.provider.last().snapshot();
        assert_eq!(
            json!([shown["description"], shown["counters"]["active"], shown["state"]]),
            json!(["Misbehaves on request.", 1, null])
        );

        log.gate.open();
        log.unblock();
        stuck.reply().await;
        assert_eq!(status(&bus, "probe").await, Status::Ok);
    }
}

#[tokio::test]
async fn a_stuck_actor_can_be_unmounted_and_its_callers_are_told() {
    for (op, started) in NEVER_RETURN {
        let (_runtime, bus, log) = start().await;
        let (running, waiting) = (call(&bus, op), bus.ask::<_, u64, _>("probe", "add", 1u64));
        log.until(started).await;
        soon("the unmount", bus.unmount("probe")).await.unwrap();

        assert_eq!(mounts(&bus), [""; 0]);
        assert_error(&running.await.unwrap_err(), Code::Unavailable, &["outcome is unknown"]);
        assert_error(&waiting.await.unwrap_err(), Code::Unavailable, &["never ran"]);
        Probe::at(&bus, "probe", &log).await.unwrap();
        assert_eq!(add(&bus, "probe", 1).await, Ok(1));
        log.unblock();
    }
}

#[tokio::test]
async fn up_to_32_mounts_have_a_thread_each_and_beyond_that_one_that_blocks_holds_up_only_its_share() {
    for (mounts, sharing_its_thread) in [(32, 0), (128, 3)] {
        let (_runtime, bus, log) = start().await;
        let others: Vec<_> = (1..mounts).map(|n| format!("other.{n}")).collect();
        for mount in &others {
            Probe::at(&bus, mount, &log).await.unwrap();
        }
        let _blocked = call(&bus, "block");
        log.until("blocking").await;
        let mut calls: FuturesUnordered<_> = others.iter().map(|mount| add(&bus, mount, 1)).collect();
        while calls.len() > sharing_its_thread {
            assert_eq!(calls.next().await, Some(Ok(1)));
        }
        log.unblock();
        assert_eq!(calls.collect::<Vec<_>>().await, vec![Ok(1); sharing_its_thread]);
    }
}

#[tokio::test]
async fn a_shutdown_leaves_a_blocked_actor_behind_and_stops_the_rest() {
    let (runtime, bus, log) = start().await;
    Probe::at(&bus, "other", &log).await.unwrap();
    let blocked = call(&bus, "block");
    log.until("blocking").await;
    soon("the shutdown", runtime.shutdown()).await;
    assert_eq!(blocked.await.unwrap_err().code, Code::Unavailable);
    assert_eq!(log.lines(), ["blocking", "other stopped at 0"]);
    log.unblock();
}
