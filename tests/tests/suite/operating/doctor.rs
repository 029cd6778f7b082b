use std::{fs, os::unix::fs::PermissionsExt};

use mountbus_tests::{Folder, Provider, assert_mentions};
use serde_json::Value;

/// What `mountbus doctor --json` has found.
pub struct Report(Vec<Value>);

impl Report {
    /// Whatever it finds, each fault has its fix, and the exit code says whether there was one.
    pub async fn of(folder: &Folder) -> Self {
        let output = folder.run(&["doctor", "--json"]).await;
        let mut report: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        let checks: Vec<Value> = serde_json::from_value(report["checks"].take()).unwrap();
        let mut faults = checks.iter().filter(|check| check["status"] == "fault").peekable();
        let is_ok = faults.peek().is_none();
        assert_eq!((output.code, &report["ok"], &*output.stderr), (Some((!is_ok).into()), &is_ok.into(), ""));
        assert!(faults.all(|fault| fault["fix"].is_string()), "{checks:#?}");
        Self(checks)
    }

    /// With no server running, not a byte of the home changes.
    async fn of_untouched(folder: &Folder) -> Self {
        let before = folder.contents();
        let report = Self::of(folder).await;
        assert!(folder.contents() == before, "the home has changed");
        report
    }

    #[track_caller]
    pub fn assert_has(&self, area: &str, status: &str, facts: &[&str]) {
        let is_it = |check: &&Value| check["area"] == area && check["status"] == status;
        let mut found = self.0.iter().filter(is_it).map(Value::to_string);
        let has_facts = found.any(|check| facts.iter().all(|fact| check.contains(fact)));
        assert!(has_facts, "no {area} is {status} with {facts:?} in {:#?}", self.0);
    }

    #[track_caller]
    fn assert_all_ok(&self) {
        assert!(self.0.len() == 7 && self.0.iter().all(|check| check["status"] == "ok"), "{:#?}", self.0);
    }
}

fn set_mode(folder: &Folder, mode: u32) {
    fs::set_permissions(folder.path(""), fs::Permissions::from_mode(mode)).unwrap();
}

#[tokio::test]
async fn a_sound_home_passes_with_and_without_its_server_and_stays_as_it_is() {
    let provider = Provider::start().await;
    provider.require_key("the-right-key");
    let folder = Folder::using(&provider).variable("MOUNTBUS_PROVIDERS__MOCK__API_KEY", "the-right-key");
    Report::of_untouched(&folder).await.assert_has("home", "warning", &["chmod 700"]);
    set_mode(&folder, 0o700);
    let server = folder.serve().await;
    server.link().await.begin("one").await;
    // The server's key counts, and not this shell's.
    let folder = folder.variable("MOUNTBUS_PROVIDERS__MOCK__API_KEY", "the-wrong-key");
    let report = Report::of(&folder).await;
    report.assert_all_ok();
    report.assert_has("server", "ok", &[&server.announcement.url]);
    server.kill().await;

    Report::of_untouched(&folder).await.assert_has("model", "fault", &["refused the key", "model connect"]);
    let folder = folder.variable("MOUNTBUS_PROVIDERS__MOCK__API_KEY", "the-right-key");
    Report::of_untouched(&folder).await.assert_all_ok();
    assert_mentions(folder.run(&["doctor"]).await.success(), &["mock/small answers", "Faults: 0"]);
}

#[tokio::test]
async fn a_home_that_is_missing_is_not_made_and_one_that_is_a_file_is_named() {
    let folder = Folder::empty();
    let report = Report::of(&folder).await;
    report.assert_has("home", "ok", &["first use"]);
    report.assert_has("model", "fault", &["mountbus model connect"]);
    assert!(!folder.home().path().exists());
    fs::write(folder.home().path(), "").unwrap();
    Report::of(&folder).await.assert_has("home", "fault", &["Not a directory"]);
}

#[tokio::test]
async fn it_works_where_the_settings_and_the_store_let_nothing_start() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider);
    folder.run(&["send", "quince"]).await.success();
    folder.write("store/journal", folder.read("store/journal").replace("quince", "quinze"));
    folder.write("config.toml", "# A comment\ndefault_model = ");
    let report = Report::of_untouched(&folder).await;
    report.assert_has("store", "fault", &["journal"]);
    report.assert_has("settings", "fault", &["config.toml, line 2"]);
    report.assert_has("model", "skipped", &[]);

    folder.write("config.toml", provider.settings());
    folder.write("store/format", "99");
    assert_eq!(folder.run(&["ls"]).await.code, Some(1));
    let report = Report::of_untouched(&folder).await;
    report.assert_has("store", "fault", &["format 99"]);
    report.assert_has("model", "ok", &[]);
}

#[tokio::test]
async fn each_service_that_is_down_is_named_with_or_without_a_server() {
    let (provider, folder) = (Provider::start().await, Folder::empty());
    let down = "providers.spare.base_url = 'http://127.0.0.1:1/v1'\nagents.ann.model = 'gone/small'\n\
        mcp.notes = { command = '/bin/sh', args = ['-c', 'echo out of luck >&2; exit 3'] }\n\
        mcp.off = { command = 'none', enabled = false }\ncluster = { url = 'nats://127.0.0.1:1', node = 'a' }\n";
    folder.write("config.toml", provider.settings() + down);
    let alone = Report::of_untouched(&folder).await;
    let server = folder.serve().await;
    for report in [alone, Report::of(&folder).await] {
        report.assert_has("model", "ok", &["mock/small"]);
        report.assert_has("model", "fault", &["gone/small"]);
        report.assert_has("model", "warning", &["`spare` cannot be reached"]);
        report.assert_has("mcp", "fault", &["code 3", "out of luck", "mcp remove notes"]);
        report.assert_has("cluster", "fault", &["nats://127.0.0.1:1"]);
        assert_eq!(report.0.iter().filter(|check| check["area"] == "mcp").count(), 1);
    }
    folder.write("config.toml", "nonsense");
    Report::of(&folder).await.assert_has("settings", "fault", &["line 1", "last good settings"]);
    server.stop().await;
}
