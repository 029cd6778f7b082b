//! One process owns a home, and the others attach to it.

use futures::future::join_all;
use mountbus_tests::{Folder, Gate, Process, Provider, Script, assert_mentions, binary};
use serde_json::{Value, json};

/// Starts a `send` whose reply stops halfway, until the gate is opened.
async fn held_send(folder: &Folder, provider: &Provider) -> (Process, Gate) {
    let gate = Gate::default();
    provider.will(Script::stream().token("half, ").wait(&gate).token("whole").finish());
    let mut send = folder.spawn(&["send", "hi"]);
    send.until_stdout("half, ").await;
    (send, gate)
}

#[tokio::test]
async fn a_server_announces_itself_and_a_second_one_is_refused() {
    let folder = Folder::empty();
    let server = folder.serve().await;
    let (announced, pid) =
        (serde_json::from_str::<Value>(&folder.read("server.json")).unwrap(), server.process.pid());
    assert_eq!(
        announced,
        json!({"url": server.announcement.url, "token": server.announcement.token, "pid": pid})
    );

    let second = folder.run(&["serve", "--listen", "127.0.0.1:0"]).await;
    assert_eq!(second.code, Some(1));
    assert_mentions(&second.stderr, &[&format!("process {pid}")]);
    let same_port =
        Folder::empty().run(&["serve", "--listen", &server.announcement.url["http://".len()..]]).await;
    assert_eq!(same_port.code, Some(1));
    assert_mentions(&same_port.stderr, &["cannot listen"]);
    folder.run(&["ls"]).await.success();
}

#[tokio::test]
async fn the_server_listens_on_loopback_unless_told_otherwise() {
    assert_mentions(Folder::empty().run(&["serve", "--help"]).await.success(), &["default: 127.0.0.1:"]);
}

#[tokio::test]
async fn the_home_is_the_option_or_else_the_variable_or_else_the_platforms() {
    let folder = Folder::empty();
    let (chosen, user) = (folder.path("chosen"), folder.path("user"));
    let file = |listing: Value| std::path::PathBuf::from(listing["file"].as_str().unwrap());
    let with_option = folder.run(&["config", "--json", "--home", chosen.to_str().unwrap()]).await;
    assert_eq!(file(with_option.json()), chosen.join("config.toml"));
    assert_eq!(file(folder.run(&["config", "--json"]).await.json()), folder.path("config.toml"));
    let bare = Process::spawn(
        binary("mountbus"),
        &["config", "--json"],
        &[("HOME".into(), user.display().to_string())],
    );
    let usual = file(bare.output().await.json());
    assert!(usual.starts_with(user) && usual.ends_with("mountbus/config.toml"), "{usual:?}");
}

#[tokio::test]
async fn a_standalone_command_stays_until_the_one_attached_to_it_has_finished() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    let (mut owner, owners_gate) = held_send(&folder, &provider).await;
    let (guest, guests_gate) = held_send(&folder, &provider).await;
    owners_gate.open();
    owner.until_stderr("Staying").await;
    guests_gate.open();
    for command in [guest, owner] {
        assert_eq!(command.output().await.success(), "half, whole\n");
    }
}

#[tokio::test]
async fn a_command_fails_when_its_server_goes_and_the_next_takes_over_the_home() {
    for (signal, fact) in [("INT", "interrupted"), ("KILL", "connection to the server was lost")] {
        let provider = Provider::start().await;
        let folder = Folder::using(&provider);
        let server = folder.serve().await;
        let (send, _gate) = held_send(&folder, &provider).await;
        server.process.signal(signal).await;
        let cut_off = send.output().await;
        assert_eq!((cut_off.code, &*cut_off.stdout), (Some(1), "half, \n"));
        assert_mentions(&cut_off.stderr, &[fact]);
        assert_eq!(
            folder.run(&["send", "--session", cut_off.session(), "again"]).await.success(),
            "re: again\n"
        );
    }
}

#[tokio::test]
async fn commands_that_race_for_one_home_all_succeed() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    join_all((0..12).map(async |lane| {
        for round in 0..3 {
            let text = format!("{lane}-{round}");
            assert_eq!(folder.run(&["send", &text]).await.success(), format!("re: {text}\n"));
        }
    }))
    .await;
    let stored = folder.run(&["sessions", "--json"]).await.json();
    assert_eq!((stored.as_array().unwrap().len(), provider.requests().len()), (36, 36));
}
