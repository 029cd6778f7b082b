//! A real keychain, but one of the test's own: gnome-keyring on a private bus, in a temporary folder.

use mountbus_tests::{Folder, Process, assert_mentions, eventually, outside::on_path};
use tempfile::TempDir;

use super::{KEY, locked_provider};

const ONLY_THIS_TEST: &str = r#"<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen><policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"#;

fn home_on(bus: &str) -> Folder {
    Folder::empty().variable("MOUNTBUS_PICKER__KEYCHAIN", "true").variable("DBUS_SESSION_BUS_ADDRESS", bus)
}

async fn connect(folder: &Folder, url: &str) -> String {
    let command = folder.spawn(&["model", "connect", "work", "--url", url, "--key-stdin"]);
    let output = command.feed(format!("{KEY}\n")).await.output().await;
    assert_eq!(output.success(), "work/small\n");
    output.stderr
}

#[tokio::test]
async fn a_key_goes_to_the_keychain_and_to_no_file() {
    let (Some(dbus), Some(gnome)) = (on_path("dbus-daemon"), on_path("gnome-keyring-daemon")) else { return };
    let place = TempDir::new().unwrap();
    let path = place.path().to_str().unwrap();
    std::fs::write(place.path().join("bus.conf"), ONLY_THIS_TEST).unwrap();
    let address = format!("unix:path={path}/bus");
    let variables = [("HOME", path), ("XDG_RUNTIME_DIR", path), ("DBUS_SESSION_BUS_ADDRESS", &address)];
    let variables = variables.map(|(name, value)| (name.into(), value.into()));
    let arguments =
        [&format!("--config-file={path}/bus.conf"), &format!("--address={address}"), "--print-address"];
    let mut bus = Process::spawn(dbus, &arguments, &variables);
    bus.until_stdout("guid").await;
    let keyring = Process::spawn(gnome, &["--foreground", "--unlock", "--components=secrets"], &variables);
    let _keyring = keyring.feed("a password").await;
    let ping = [
        "--session",
        "--print-reply",
        "--dest=org.freedesktop.secrets",
        "/",
        "org.freedesktop.DBus.Peer.Ping",
    ];
    eventually("the keychain", async || {
        Process::spawn("dbus-send", &ping, &variables).output().await.code == Some(0)
    })
    .await;

    let (provider, folder) = (locked_provider().await, home_on(&address));
    assert_mentions(&connect(&folder, &provider.url).await, &["The key is in the keychain"]);
    assert_eq!(folder.run(&["send", "hi"]).await.success(), "re: hi\n");
    assert_eq!(folder.files_holding(KEY), [""; 0]);

    let settings = folder.read("config.toml");
    folder.run(&["model", "disconnect", "work"]).await.success();
    folder.write("config.toml", settings);
    assert_mentions(&folder.run(&["send", "hi"]).await.stderr, &["key_refused", "has no stored key"]);
}

#[tokio::test]
async fn without_a_session_bus_it_goes_to_the_file_with_a_warning() {
    let (provider, place) = (locked_provider().await, TempDir::new().unwrap());
    let folder = home_on(&format!("unix:path={}/no-bus", place.path().display()));
    assert_mentions(
        &connect(&folder, &provider.url).await,
        &["Warning", "keys.json", "no keychain is running"],
    );
}
