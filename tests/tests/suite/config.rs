//! `config.toml`, the environment, and changes to them.

use mountbus::Code;
use mountbus_tests::{
    CONFIG, Chat, Folder, INFERENCE, Link, Outcome, Provider, assert_error, assert_mentions,
};
use serde_json::{Value, json};

async fn with_file(text: &str) -> Chat {
    let folder = Folder::empty();
    folder.write("config.toml", text);
    Chat::at(folder).await
}

async fn get(link: &Link, key: &str) -> Value {
    link.ask(CONFIG, "get", json!({"key": key})).await
}

/// The value, where it came from, and its variable.
fn origin(listing: &Value, key: &str) -> Value {
    let setting = listing["settings"].as_array().unwrap().iter().find(|setting| setting["key"] == key);
    json!(["value", "source", "variable"].map(|field| &setting.unwrap()[field]))
}

#[tokio::test]
async fn setting_one_key_leaves_the_rest_of_the_file_as_it_was() {
    let commented = "# mine\n\n[providers.mock] # local\n# patience\nmax_retries   = 1 # for now\n\n# end\n";
    for (before, after) in [
        (commented, &*commented.replace("= 1", "= 5")),
        (
            "\u{feff}# mine\r\n[Providers.Mock]\r\nMAX_RETRIES = 1\r\n",
            "\u{feff}# mine\r\n[Providers.Mock]\r\nMAX_RETRIES = 5\r\n",
        ),
        ("providers = { mock = { max_retries = 1 } }\n", "providers = { mock = { max_retries = 5 } }\n"),
        ("# only a comment", "# only a comment\n[providers.mock]\nmax_retries = 5\n"),
    ] {
        let chat = with_file(before).await;
        let changed = chat.set("providers.mock.max_retries", 5).await;
        assert_eq!(changed, json!({"keys": ["providers.mock.max_retries"]}));
        assert_eq!(chat.folder().read("config.toml"), after);
        assert_eq!(get(&*chat.restart().await, " Providers.Mock.Max_Retries ").await, 5);
    }
}

#[tokio::test]
async fn a_broken_file_is_named_by_its_line_and_left_alone() {
    for (broken, fact) in [
        ("# mine\n\ndefault_model = \"mock/small\n", "line 3"),
        ("# mine\r\ndefault_modle = \"mock/small\"\r\n", "line 2"),
        ("[providers.mock]\n\nbase_url = \"localhost\"\n", "line 3"),
    ] {
        let folder = Folder::empty();
        folder.write("config.toml", broken);
        for command in [
            &["config", "set", "providers.a.base_url", "http://127.0.0.1:1"][..],
            &["serve", "--listen", "127.0.0.1:0"],
        ] {
            let output = folder.run(command).await;
            assert_eq!(output.code, Some(1), "{output:?}");
            assert_mentions(&output.stderr, &["config.toml", fact]);
            assert_eq!(folder.read("config.toml"), broken);
        }
    }
}

#[tokio::test]
async fn while_the_file_is_broken_the_last_good_settings_stay_and_turns_say_so() {
    let chat = with_file("default_model = 'mock/good'\n").await;
    chat.folder().write("config.toml", "\ndefault_model = = 'mock/bad'\n");
    let outcome = chat.turn(json!({"text": "hi"})).await;
    assert_eq!((&*outcome.text, &chat.provider.last().body["model"]), ("re: hi", &json!("good")));
    assert_mentions(&outcome.notices.concat(), &["config.toml, line 2"]);
    let refused = chat.refusal(CONFIG, "set", json!({"key": "default_model", "value": "mock/other"})).await;
    assert_error(&refused, Code::BadConfig, &["line 2"]);
    assert_eq!(chat.folder().read("config.toml"), "\ndefault_model = = 'mock/bad'\n");

    chat.folder().write("config.toml", "default_model = 'mock/mended'\n");
    assert_eq!(chat.turn(json!({"text": "hi"})).await, Outcome::complete("re: hi"));
    assert_eq!(chat.provider.last().body["model"], "mended");
}

#[tokio::test]
async fn a_wrong_value_is_refused_and_nothing_is_written() {
    let chat = with_file("# mine\n").await;
    for (key, value, fact) in [
        ("default_model", json!("small"), "provider/model"),
        ("default_model", json!("other/small"), "providers.other.base_url"),
        ("colour", json!("red"), "colour"),
        ("providers.mock.kind", json!("carrier pigeon"), "openai"),
        ("providers.mock.base_url", json!("127.0.0.1:8080"), "http://"),
        ("providers.mock.base_url", json!("http://me:hunter2@127.0.0.1/v1"), "credentials"),
        ("providers.mock.api_key_env", json!("sk-hunter2"), "name of an environment variable"),
        ("providers.mock.api_key", json!("(hidden)"), "not the key"),
        ("providers.mock.idle_timeout_secs", json!(0), "idle_timeout_secs"),
        ("providers.mock", json!("sk-hunter2"), "table"),
        ("providers..base_url", json!("http://127.0.0.1/v1"), "dotted"),
    ] {
        let error = chat.refusal(CONFIG, "set", json!({"key": key, "value": value})).await;
        assert_error(&error, Code::BadConfig, &[fact]);
        assert!(!error.message.contains("hunter2"), "{error}");
        assert!(!error.message.contains("config.toml, line"), "{error}");
    }
    assert_eq!(chat.folder().read("config.toml"), "# mine\n");
}

#[tokio::test]
async fn a_change_by_op_or_by_editor_is_announced_and_applies_to_the_next_turn() {
    let (chat, other) = (with_file("").await, Provider::start().await);
    let mut changes = chat.send(CONFIG, "$subscribe", json!(null)).await.acknowledged().await;
    let session = chat.begin("one").await;

    chat.set("providers.mock.base_url", &*other.url).await;
    assert_eq!(changes.item().await, json!({"keys": ["providers.mock.base_url"]}));
    chat.follow_up(&session, "two").await;
    assert_eq!(other.last().prompt(), "two");

    chat.folder().write("config.toml", "default_model = 'mock/edited'");
    assert_eq!(changes.item().await, json!({"keys": ["default_model", "providers.mock.base_url"]}));
    chat.follow_up(&session, "three").await;
    assert_eq!(
        (chat.provider.last().prompt(), &chat.provider.last().body["model"]),
        ("three".into(), &json!("edited"))
    );
}

#[tokio::test]
async fn the_environment_overrides_the_file_and_each_value_says_where_it_came_from() {
    let provider = Provider::start().await;
    let folder = Folder::using(&provider)
        .variable("MOUNTBUS_DEFAULT_MODEL", "mock/large")
        .variable("MOUNTBUS_PROVIDERS__MOCK__MAX_RETRIES", "7")
        .variable("MOUNTBUS_PROVIDERS__MOCK__BASE_URL", "");
    let listing = folder.run(&["config", "--json"]).await.json();
    for (key, expected) in [
        ("default_model", json!(["mock/large", "environment", "MOUNTBUS_DEFAULT_MODEL"])),
        ("providers.mock.max_retries", json!([7, "environment", "MOUNTBUS_PROVIDERS__MOCK__MAX_RETRIES"])),
        ("providers.mock.base_url", json!([provider.url, "file", null])),
        ("providers.mock.kind", json!(["openai", "default", null])),
    ] {
        assert_eq!(origin(&listing, key), expected);
    }
    assert_mentions(folder.run(&["config"]).await.success(), &["environment MOUNTBUS_DEFAULT_MODEL"]);
    folder.run(&["send", "hi"]).await.success();
    assert_eq!(provider.last().body["model"], "large");

    let in_vain = folder.run(&["config", "set", "default_model", "mock/tiny"]).await;
    assert_mentions(&in_vain.stderr, &["MOUNTBUS_DEFAULT_MODEL"]);
    assert_eq!((in_vain.code, folder.read("config.toml")), (Some(1), provider.settings()));
}

#[tokio::test]
async fn a_key_goes_to_its_provider_and_is_shown_nowhere() {
    const KEY: &str = "sk-hunter2-hunter2";
    for (setting, files) in [(format!("api_key = {KEY:?}"), 1), ("api_key_env = 'WORK_KEY'".into(), 0)] {
        let provider = Provider::start().await;
        provider.require_key(KEY);
        let folder = Folder::empty().variable("WORK_KEY", KEY).variable("MOUNTBUS_LOG", "trace");
        folder.write("config.toml", format!("{}providers.mock.{setting}", provider.settings()));
        let server = folder.serve().await;
        let link = server.link().await;

        let mut shown = Vec::new();
        for (to, op) in [(CONFIG, "get"), (CONFIG, "list"), (CONFIG, "$snapshot"), (INFERENCE, "$snapshot")] {
            shown.push(link.ask(to, op, json!({})).await.to_string());
        }
        shown.push(get(&link, "providers.mock.api_key").await.to_string());
        for target in [CONFIG, INFERENCE] {
            assert_eq!(link.turn(json!({"text": "hi", "target": target})).await, Outcome::complete("re: hi"));
            assert_mentions(&provider.last().prompt(), &[&provider.url]);
            shown.push(provider.last().body.to_string());
        }
        shown.push(server.stop().await.stderr);
        assert_eq!(shown.iter().position(|text| text.contains(KEY)), None);
        assert_eq!(folder.files_holding(KEY).len(), files);
    }
}

/// Each has its address variable set too, so that nothing can go to a hosted provider.
fn with_usual_key(folder: Folder, vendor: &str, provider: &Provider) -> Folder {
    folder
        .variable(&format!("{vendor}_BASE_URL"), &provider.url)
        .variable(&format!("{vendor}_API_KEY"), "sk-usual")
}

#[tokio::test]
async fn with_no_settings_a_usual_key_is_used_and_the_user_is_told() {
    for vendor in ["OPENAI", "ANTHROPIC"] {
        let provider = Provider::start().await;
        let (folder, variable) =
            (with_usual_key(Folder::empty(), vendor, &provider), format!("{vendor}_API_KEY"));
        let sent = folder.run(&["send", "hi"]).await;
        assert_eq!(
            (sent.success(), provider.last().authorization),
            ("re: hi\n", Some("Bearer sk-usual".into()))
        );
        assert_mentions(&sent.stderr, &[&variable]);
        folder.serve().await.process.until_stderr(&variable).await;
    }
}

#[tokio::test]
async fn a_usual_key_is_left_alone_when_a_provider_is_named_and_by_every_host() {
    let (named, usual) = (Provider::start().await, Provider::start().await);
    with_usual_key(Folder::using(&named), "OPENAI", &usual).run(&["send", "hi"]).await.success();

    let folder =
        with_usual_key(Folder::empty(), "OPENAI", &usual).variable("MOUNTBUS_DEFAULT_MODEL", "openai/x");
    let _shop = folder.host("shop", &["--base-url", &named.url]).await;
    folder.run(&["call", "system.agents", "$prompt", r#"{"text": "hi"}"#]).await.success();
    // `send` asks for the model that its own environment names, which this host does not have.
    assert_mentions(&folder.run(&["send", "hi"]).await.stderr, &["there is no provider `openai`"]);

    let keys: Vec<_> = named.requests().into_iter().map(|request| request.authorization).collect();
    assert_eq!((keys, usual.requests().len()), (vec![None, None], 0));
}

#[tokio::test]
async fn a_wrong_value_in_the_file_can_be_repaired_with_a_standalone_command() {
    let (provider, folder) = (Provider::start().await, Folder::empty());
    folder.write("config.toml", provider.settings() + "export.md = 'perhaps'\n");
    assert_mentions(&folder.run(&["send", "hi"]).await.stderr, &["line 3", "export.md"]);
    folder.run(&["config", "unset", "export.md"]).await.success();
    assert_eq!(folder.run(&["send", "hi"]).await.success(), "re: hi\n");
}

#[tokio::test]
async fn a_usual_key_stays_in_use_while_the_settings_name_its_provider() {
    let (other, usual) = (Provider::start().await, Provider::start().await);
    let folder = with_usual_key(Folder::using(&other), "OPENAI", &usual);
    folder.write("config.toml", other.settings().replace("mock/small", "openai/small"));
    folder.run(&["send", "hi"]).await.success();
    assert_eq!((other.requests().len(), usual.last().authorization.is_some()), (0, true));
}
