//! A key is planted wherever one can be, those who are sent it say it back, and it is looked for in all that comes out.

use axum::{Router, extract::Request, http::StatusCode};
use base64::{Engine, prelude::BASE64_STANDARD};
use mountbus_tests::{
    CONFIG, Chat, Folder, INFERENCE, Link, MOUNTS, Nats, Operator, Output, Provider, Script, assert_mentions,
    http_client,
};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{Report, metrics};
use crate::mcp::over_http;

/// Every key that the test chooses starts with it. It has the shape of none that is well known.
const PLANTED: &str = "planted";
/// The files that are there to hold keys.
const VAULTS: [&str; 5] = ["config.toml", "keys.json", "server.json", "mcp.login.json", "nats.creds"];

const SETTINGS: &str = r#"
    local.hub_token = "planted-for-the-hub"
    host.shell.enabled = true
    cluster.token = "planted-nats-token"
    cluster.user = "shop"
    cluster.password = "planted-nats-password"
    cluster.credentials_file = "CREDS"
    providers.variable = { base_url = "http://ECHO/v1", api_key_env = "WORK" }
    providers.written = { base_url = "http://ECHO/v1", api_key = "planted/in+config", kind = "anthropic" }
    providers.stored = { base_url = "http://ECHO/v1", key_store = "file", kind = "gemini" }
    providers.mock.api_key = "planted-for-the-mock"
    mcp.query.url = "http://ECHO/mcp?key=planted%2Fin-query"
    mcp.password.url = "http://ann:planted-password@ECHO/mcp"
    mcp.path.url = "http://ECHO/planted0in0the0path0itself/mcp"
    mcp.headers.url = "http://ECHO/mcp"
    mcp.headers.headers = { Authorization = "Bearer planted-bearer", X-Tenant = "planted-under-any-name" }
    mcp.login.url = "LOGIN"
    [mcp.process]
    command = "/bin/sh"
    args = ["-c", "echo heard $@ $A_TOKEN $LICENCE >&2", "sh", "--api-key", "planted-argument", "pg://a:planted-dsn@db"]
    env = { A_TOKEN = "${FOR_MCP}", LICENCE = "planted-in-any-variable" }
    [programs.agent]
    profile = "one_shot"
    command = "/bin/sh"
    args = ["-c", "echo heard $1 $AGENT_API_KEY >&2; exit 1", "sh", "--token=planted-option"]
    pass_env = ["AGENT_API_KEY"]
"#;

/// Refuses every request, and repeats all of it, in JSON with its slashes escaped as PHP does.
async fn echo_server() -> String {
    let echo = async |request: Request| {
        let values = request.headers().values().filter_map(|value| value.to_str().ok());
        let heard = format!("heard {} {}", request.uri(), values.collect::<Vec<_>>().join(" "));
        (StatusCode::BAD_REQUEST, json!({"odd": heard}).to_string().replace('/', "\\/"))
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(axum::serve(listener, Router::new().fallback(echo)).into_future());
    address
}

/// All that has come out, each with the place that it came from.
#[derive(Default)]
struct Sightings(Vec<(String, String)>);

impl Sightings {
    fn note(&mut self, place: impl ToString, text: impl ToString) -> &str {
        &self.0.push_mut((place.to_string(), text.to_string())).1
    }

    async fn frames(&mut self, link: &Link, to: &str, op: &str, payload: Value) -> &str {
        let mut exchange = link.send(to, op, payload).await;
        while exchange.next().await.is_some() {}
        self.note(format!("{to} {op}"), json!(exchange.frames))
    }

    async fn command(&mut self, folder: &Folder, arguments: &[&str]) -> &str {
        let Output { stdout, stderr, .. } = folder.run(arguments).await;
        self.note(arguments.join(" "), stdout + &stderr)
    }

    #[track_caller]
    fn assert_free_of(&self, secrets: &[&str]) {
        let lines = self.0.iter().flat_map(|(place, text)| text.lines().map(move |line| (place, line)));
        let leaks = lines.filter_map(|(place, line)| {
            let at = secrets.iter().find_map(|secret| line.find(secret))?;
            Some(format!("{place}: {:.300}", &line[line.floor_char_boundary(at.saturating_sub(150))..]))
        });
        assert_eq!(leaks.collect::<Vec<_>>(), [""; 0]);
    }
}

async fn log_in(folder: &Folder, seen: &mut Sightings) {
    let mut login = folder.spawn(&["mcp", "login", "login", "--no-browser"]);
    let consent = http_client().get(login.until_stdout("\n").await.trim()).send().await.unwrap();
    http_client().get(consent.headers()["location"].to_str().unwrap()).send().await.unwrap();
    assert_mentions(seen.note("the login", format!("{:?}", login.output().await)), &["is connected"]);
}

#[tokio::test]
async fn a_planted_key_comes_out_nowhere() {
    let (provider, echo, operator) = (Provider::start().await, echo_server().await, Operator::found());
    let ((_mcp, login), nats) = (over_http(&["oauth"]).await, Nats::with(&operator.config).await);
    let (mut folder, mut seen) = (Folder::empty().variable("MOUNTBUS_LOG", "trace"), Sightings::default());
    for name in ["WORK", "FOR_MCP", "AGENT_API_KEY", "OPENAI_API_KEY"] {
        folder = folder.variable(name, &format!("planted-in-{name}"));
    }
    let (credentials, file) = (operator.credentials(), folder.path("nats.creds").display().to_string());
    let settings = SETTINGS.replace("ECHO", &echo).replace("LOGIN", &login).replace("CREDS", &file);
    folder.write("config.toml", provider.settings() + &nats.node("a", &[]) + &settings);
    folder.write(
        "keys.json",
        json!({"stored": {"address": format!("http://{echo}/v1"), "key": "planted-in-file"}}).to_string(),
    );
    folder.write("nats.creds", &credentials);

    let server = folder.serve().await;
    let (owner, link) = (server.announcement.clone(), server.link().await);
    log_in(&folder, &mut seen).await;
    let issued =
        link.ask("system.tokens", "create", json!({"user": "ann", "mounts": ["*"], "effect": "read"})).await;
    let issued = issued["token"].as_str().unwrap();
    http_client().get(format!("{}/?token={issued}", owner.url)).send().await.unwrap();
    assert_eq!(link.ask("system.cluster", "status", json!(null)).await["problem"], Value::Null);

    // Each must have been heard, or nothing would be proved.
    for model in ["variable/m", "written/m", "stored/m"] {
        assert_mentions(
            seen.command(&folder, &["send", "--model", model, "hi"]).await,
            &["heard", "(hidden)"],
        );
    }
    for name in ["query", "password", "path", "headers", "process"] {
        let said = seen.frames(&link, &format!("mcp.{name}"), "server.connect", json!(null)).await;
        assert_mentions(said, &["heard", "[redacted]"]);
    }
    let task = json!({"model": "agent/m", "role": "task", "messages": [{"role": "user", "text": "hi"}]});
    assert_mentions(seen.frames(&link, INFERENCE, "complete", task).await, &["heard", "[redacted]"]);
    let complaint =
        json!({"isError": true, "content": [{"type": "text", "text": "granted-1 or renewal-1?"}]});
    assert_mentions(seen.frames(&link, "mcp.login", "reply", complaint).await, &["[redacted] or [redacted]"]);
    provider
        .will(Script::stream().token("a").write("data: {\"error\":\"planted-for-the-mock is spent\"}\n\n"));
    assert_mentions(seen.command(&folder, &["send", "--json", "hi"]).await, &["(hidden) is spent"]);

    assert_mentions(seen.frames(&link, "host.shell", "run", json!({"command": "export"})).await, &["PWD"]);
    let read = format!("cd {:?}; /bin/cat keys.json server.json nats.creds mcp-tokens/*", folder.path(""));
    provider.will(Script::calls(&[("host_shell__run", json!({"command": read}))]));
    seen.command(&folder, &["send", "-m", "host.shell", "--allow", "host.shell", "--json", "read"]).await;
    assert_mentions(seen.note("the model", provider.last().body), &["NKEY SEED", "access_token"]);
    for target in [CONFIG, "mcp.process"] {
        seen.command(&folder, &["send", "-m", target, "--json", "what is there?"]).await;
        seen.note("the model", provider.last().body);
    }

    for entry in link.ask(MOUNTS, "list", json!({})).await["mounts"].as_array().unwrap() {
        let mount = entry["mount"].as_str().unwrap();
        let described = link.ask(mount, "$introspect", json!(null)).await;
        let reads = described["ops"].as_array().unwrap().iter().filter(|op| op["effect"] == "read");
        let reads = reads.map(|op| op["name"].as_str().unwrap()).filter(|_| mount.starts_with("system."));
        for op in reads.chain(["$ping", "$introspect", "$snapshot"]) {
            seen.frames(&link, mount, op, json!({})).await;
        }
    }
    for transcript in link.transcripts().await {
        for format in ["md", "json", "html"] {
            let wanted = json!({"sessionId": transcript["sessionId"], "format": format});
            assert_mentions(seen.frames(&link, "system.session_state", "export", wanted).await, &["$reply"]);
        }
    }
    seen.note("the metrics", metrics(&owner).await);
    for command in ["config", "mcp", "ls", "token", "doctor"] {
        seen.command(&folder, &[command]).await;
    }
    let backup = Folder::empty();
    seen.command(&folder, &["backup", backup.home().path().to_str().unwrap()]).await;
    assert_mentions(&backup.read("config.toml"), &["mcp.path.url"]);
    for (path, bytes) in backup.contents() {
        seen.note(format!("the backup's {}", path.display()), String::from_utf8_lossy(&bytes));
    }
    assert_mentions(seen.note("the log", server.stop().await.stderr), &["heard", "a turn has ended"]);
    assert_mentions(seen.command(&folder, &["doctor"]).await, &["heard"]);
    let quiet = folder.variable("MOUNTBUS_LOG", "off");
    Report::of(&quiet).await.assert_has("mcp", "warning", &["mcp.login", "stored login"]);
    for (path, bytes) in
        quiet.contents().into_iter().filter(|(path, _)| !VAULTS.iter().any(|name| path.ends_with(name)))
    {
        seen.note(path.display(), String::from_utf8_lossy(&bytes));
    }

    let as_sent = BASE64_STANDARD.encode("ann:planted-password");
    let mut secrets =
        vec![PLANTED, "granted-", "renewal-", "registered-secret", &as_sent, &owner.token, issued];
    secrets.extend(credentials.lines().filter(|line| !line.is_empty() && !line.starts_with('-')));
    seen.assert_free_of(&secrets);
}

#[tokio::test]
async fn a_key_in_the_wrong_place_is_refused_without_being_repeated() {
    let (folder, mut seen) = (Folder::empty(), Sightings::default());
    for line in [
        "default_model = 'KEY'",
        "KEY = 1",
        "providers.a = { base_url = 'http://127.0.0.1:1', kind = 'KEY' }",
        "providers.a = { base_url = 'http://127.0.0.1:1', api_key = KEY }",
        "providers.a.base_url = 'http://127.0.0.1:1/v1?sig=KEY'",
        "providers.a.base_url = 'http://ann:KEY@127.0.0.1:1/v1'",
        "cluster.url = 'nats://KEY@127.0.0.1:1'",
    ] {
        folder.write("config.toml", line.replace("KEY", "sk-planted0123456789abcdef"));
        assert_mentions(seen.command(&folder, &["doctor"]).await, &["config.toml, line 1"]);
    }
    seen.assert_free_of(&[PLANTED]);
}

#[tokio::test]
async fn a_key_in_an_argument_is_hidden_and_changing_it_still_counts() {
    let chat = Chat::with("mcp.s = { command = 'x', enabled = false }").await;
    for key in ["the-first-key", "the-second-key"] {
        let changed = chat.set("mcp.s.args", json!(["--auth", "oauth", "--token", key, "/usr/share"])).await;
        assert_eq!(changed["keys"], json!(["mcp.s.args"]));
    }
    let shown = chat.ask(CONFIG, "get", json!({"key": "mcp.s.args"})).await;
    assert_eq!(shown, json!(["--auth", "oauth", "--token", "(hidden)", "/usr/share"]));
    let refusal = chat.refusal(CONFIG, "set", json!({"key": "mcp.s.args", "value": shown})).await;
    assert_mentions(&refusal.message, &["not the key itself"]);
}
