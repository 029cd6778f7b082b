//! Mounting, replacing and unmounting while the runtime runs.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use futures::future::{join, join_all};
use mountbus::{Code, Error, Scope, protocol::builtin::Status};
use mountbus_tests::{Gate, assert_error, soon};

use super::probe::{Probe, add, call, mounts, start, status};

#[tokio::test]
async fn an_address_is_made_canonical_and_must_be_free_and_well_formed() {
    let (_runtime, bus, log) = start().await;
    Probe::at(&bus, " /Shop/Orders ", &log).await.unwrap();
    assert_eq!(add(&bus, "SHOP.orders.", 1).await, Ok(1));
    for (mount, code) in [
        ("shop.orders", Code::AlreadyMounted),
        ("System/Mine", Code::Forbidden),
        ("a..b", Code::BadMount),
        ("café", Code::BadMount),
        ("", Code::BadMount),
        (&"a".repeat(256), Code::BadMount),
    ] {
        assert_eq!(Probe::at(&bus, mount, &log).await.unwrap_err().code, code, "{mount}");
    }
    assert_eq!(mounts(&bus), ["probe", "shop.orders"]);
    assert_eq!(add(&bus, "shop.orders", 0).await, Ok(1));
    assert_error(
        &add(&bus, "shop.order", 1).await.unwrap_err(),
        Code::NoSuchMount,
        &["nearest are shop.orders"],
    );
}

#[tokio::test]
async fn unmounting_drains_the_children_and_then_their_parent() {
    let (_runtime, bus, log) = start().await;
    for mount in ["probe.a", "probe.a.b", "probe-2"] {
        Probe::at(&bus, mount, &log).await.unwrap();
    }
    for mount in mounts(&bus) {
        (0..100).for_each(|_| bus.tell(&mount, "add", 1u64).unwrap());
    }
    bus.unmount("probe").await.unwrap();
    assert_eq!(log.lines(), ["probe.a.b stopped at 100", "probe.a stopped at 100", "probe stopped at 100"]);
    assert_eq!(mounts(&bus), ["probe-2"]);
    assert_eq!(bus.unmount("probe").await.unwrap_err().code, Code::NoSuchMount);
}

#[tokio::test]
async fn a_child_outlives_its_parents_restart_and_replacement() {
    let (_runtime, bus, log) = start().await;
    let parent = move |scope: Scope| {
        let log = log.clone();
        async move {
            let (childs_scope, childs_log) = (scope.clone(), log.clone());
            scope.mount_child("child", move || Probe::new(childs_scope.clone(), &childs_log)).await?;
            Ok(Probe::new(scope, &log))
        }
    };
    bus.unmount("probe").await.unwrap();
    bus.mount_with("probe", parent.clone()).await.unwrap();
    add(&bus, "probe.child", 5).await.unwrap();

    call(&bus, "panic").await.unwrap_err();
    assert_eq!(add(&bus, "probe", 1).await, Ok(1));
    bus.mount_with("probe", parent).replace().await.unwrap();
    assert_eq!(add(&bus, "probe.child", 0).await, Ok(5));
}

#[tokio::test]
async fn replacing_an_actor_under_load_loses_and_repeats_no_call() {
    let (runtime, bus, log) = start().await;
    let replaced = AtomicBool::new(false);
    let callers = join_all((0..8).map(async |_| {
        let mut sent = 0;
        while !replaced.load(Relaxed) {
            bus.tell("probe", "add", 1u64).unwrap();
            add(&bus, "probe", 1).await.unwrap();
            sent += 2;
        }
        sent
    }));
    let replacements = async {
        for _ in 0..50 {
            Probe::at(&bus, "probe", &log).replace().await.unwrap();
        }
        replaced.store(true, Relaxed);
    };
    let (sent, ()) = join(callers, replacements).await;
    runtime.shutdown().await;

    let handled: Vec<u64> =
        log.lines().iter().map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()).collect();
    assert_eq!((handled.len(), handled.iter().sum::<u64>()), (51, sent.iter().sum()));
}

#[tokio::test]
async fn a_replacement_that_fails_to_start_leaves_the_old_actor() {
    let (_runtime, bus, _) = start().await;
    add(&bus, "probe", 5).await.unwrap();
    bus.mount_with::<Probe, _>("probe", async |_| Err(Error::failed("no"))).replace().await.unwrap_err();
    assert_eq!(add(&bus, "probe", 0).await, Ok(5));
}

#[tokio::test]
async fn calls_wait_for_an_actor_that_is_starting_and_those_past_its_mailbox_are_refused() {
    let (_runtime, bus, log) = start().await;
    let gate = Gate::default();
    let held = gate.clone();
    let slow = move |scope| {
        let (gate, log) = (held.clone(), log.clone());
        async move {
            gate.opened().await;
            Ok(Probe::new(scope, &log))
        }
    };
    let mounting = bus.mount_with("slow", slow).mailbox(3).into_future();
    let calls: Vec<_> = (0..5).map(|_| bus.ask("slow", "add", 1u64)).collect();
    assert_eq!(status(&bus, "slow").await, Status::Starting);
    gate.open();
    soon("the start", mounting).await.unwrap();

    let answers: Vec<_> =
        join_all(calls).await.into_iter().map(|sum| sum.map_err(|error| error.code)).collect();
    assert_eq!(answers, [Ok(1u64), Ok(2), Ok(3), Err(Code::Overloaded), Err(Code::Overloaded)]);
}

#[tokio::test]
async fn an_actor_that_never_starts_can_be_unmounted() {
    let (_runtime, bus, _) = start().await;
    let mounting = bus.mount_with::<Probe, _>("never", |_| std::future::pending()).into_future();
    let waiting = bus.ask::<_, u64, _>("never", "add", 1u64);
    soon("the unmount", bus.unmount("never")).await.unwrap();
    assert_eq!(soon("the mount", mounting).await.unwrap_err().code, Code::Unavailable);
    assert_error(&waiting.await.unwrap_err(), Code::Unavailable, &["never ran"]);
}

#[tokio::test]
async fn a_shutdown_drains_the_newest_first_and_then_takes_no_more() {
    let (runtime, bus, log) = start().await;
    for mount in ["z", "a"] {
        Probe::at(&bus, mount, &log).await.unwrap();
    }
    for mount in mounts(&bus) {
        (0..500).for_each(|_| bus.tell(&mount, "add", 1u64).unwrap());
    }
    soon("the shutdown", runtime.shutdown()).await;
    assert_eq!(log.lines(), ["a stopped at 500", "z stopped at 500", "probe stopped at 500"]);
    assert_eq!(add(&bus, "probe", 1).await.unwrap_err().code, Code::Unavailable);
    assert_eq!(soon("a refusal", Probe::at(&bus, "late", &log)).await.unwrap_err().code, Code::Unavailable);
}

#[tokio::test]
async fn a_shutdown_lets_a_slow_write_finish() {
    let (runtime, bus, log) = start().await;
    let writing = call(&bus, "write_slowly");
    log.until("writing").await;
    let open_once_the_caller_is_told = async {
        assert_eq!(writing.await.unwrap_err().code, Code::Unavailable);
        log.gate.open();
    };
    soon("the shutdown", join(runtime.shutdown(), open_once_the_caller_is_told)).await;
    assert_eq!(log.lines(), ["writing", "written, though cancelled", "probe stopped at 0"]);
}

#[tokio::test]
async fn a_factory_that_fails_takes_its_children_with_it_and_no_others() {
    let (_runtime, bus, log) = start().await;
    Probe::at(&bus, "parent.earlier", &log).await.unwrap();
    let kept = log.clone();
    let mounted = bus.mount_with("parent", move |scope| {
        let child = Probe::at(scope.bus(), "parent.child", &kept);
        async { child.await.and(Err::<Probe, _>(mountbus::Error::failed("no database"))) }
    });
    assert_eq!(mounted.await.unwrap_err().message, "no database");
    assert_eq!(mounts(&bus), ["parent.earlier", "probe"]);
    assert_eq!(log.lines(), ["parent.child stopped at 0"]);
}
