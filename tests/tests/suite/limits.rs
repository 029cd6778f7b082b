//! Each size in docs/limits.md that a frame can go past, against a server with little memory. The numbers of things
//! at once are in `load`, and what a provider or an MCP server can go past is with their own tests.

use mountbus::Code::{self, BadConfig, BadPayload, Overloaded, ProviderFailed, TooLarge};
use mountbus_tests::{
    AGENTS, CONFIG, Folder, INFERENCE, LOCAL, Link, Provider, SESSIONS, TinyModel, assert_error,
    assert_mentions, http_client,
};
use serde_json::{Value, json};

use crate::{load::MIB, runs::rests};

fn text(bytes: usize) -> String {
    "a".repeat(bytes)
}

async fn assert_refused(link: &Link, rows: Vec<(&str, &str, Value, Code, &str)>) {
    for (to, op, payload, code, fact) in rows {
        let refusal = link.refusal(to, op, payload).await;
        assert_error(&refusal, code, &[fact]);
        assert!(refusal.message.len() < 1000, "the refusal repeats what was sent: {refusal:.1000}");
    }
}

#[tokio::test]
async fn one_past_each_size_is_refused_with_the_figure() {
    let (provider, folder) = (Provider::start().await, Folder::empty());
    let tasks = "tasks.job = { inputs = { item = 'Any' }, steps = [{ gate = 'Go on?' }] }";
    folder.write("config.toml", provider.settings() + tasks);
    let server = folder.serve_confined(1024).await;
    let link = server.link().await;
    let start = |item: String| json!({"task": "job", "project": "p", "input": {"item": item}});
    let run = link.ask("system.runs", "start", start(text(1))).await;
    let gate = rests(&link, &run, "waiting").await["gates"][0]["gateId"].take();

    let attaching = |name: String, count| json!({"text": "hi", "attachments": vec![json!({"name": name, "text": "a"}); count]});
    let set = |key: &str, value: Value| json!({"key": key, "value": value});
    let plan = |value: String, count| json!({"title": "t", "changes": vec![set("agents.a.persona", value.into()); count]});
    let token = |user: String, count| json!({"user": user, "mounts": vec!["a"; count], "effect": "read"});
    let ops =
        |count| (0..count).map(|n| json!({"name": format!("op{n}"), "effect": "read"})).collect::<Value>();
    let steps = |count| vec![json!({"gate": "Go on?"}); count].into();
    let identity = |field: &str, chars| json!({field: text(chars)});
    let rows = vec![
        (AGENTS, "$prompt", attaching(text(1), 21), TooLarge, "20 attachments"),
        (AGENTS, "$prompt", attaching(text(256), 1), BadPayload, "255 bytes"),
        (SESSIONS, "search", json!({"query": text(513)}), BadPayload, "512"),
        (
            SESSIONS,
            "import",
            json!({"document": format!("{{{}", ",".repeat(1_000_000))}),
            TooLarge,
            "1000000 values",
        ),
        (SESSIONS, "import", json!({"document": "{".repeat(129)}), TooLarge, "128 levels"),
        (CONFIG, "set", set("agents.a.persona", text((32 << 10) + 1).into()), BadConfig, "32 KiB"),
        (CONFIG, "set", set("chat.pinned", vec![text(250); 4200].into()), BadConfig, "1 MiB"),
        (CONFIG, "set", set("tasks.long.steps", steps(101)), BadConfig, "100 steps"),
        (CONFIG, "set", set(&format!("tasks.{}.steps", text(65)), steps(1)), BadConfig, "64"),
        (
            INFERENCE,
            "provider.connect",
            json!({"provider": "mock", "key": text(4097)}),
            BadPayload,
            "4096 bytes",
        ),
        ("system.identity", "set", identity("agentName", 61), BadPayload, "60"),
        ("system.identity", "set", identity("expertise", 301), BadPayload, "300"),
        ("system.projects", "create", json!({"name": text(256)}), BadPayload, "255 bytes"),
        (
            "system.projects",
            "create",
            json!({"name": "q", "instructions": text((32 << 10) + 1)}),
            TooLarge,
            "32 KiB",
        ),
        ("system.memory", "save", json!({"text": text((8 << 10) + 1)}), TooLarge, "8 KiB"),
        ("system.memory", "depth.set", json!({"depth": 51}), BadPayload, "50"),
        ("system.plans", "propose", plan(text(1), 51), TooLarge, "50 changes"),
        ("system.plans", "propose", plan(text(30 << 10), 9), TooLarge, "256 KiB"),
        ("system.runs", "start", start(text(64 << 10)), TooLarge, "64 KiB"),
        ("system.runs", "note", json!({"gateId": gate, "text": text((4 << 10) + 1)}), TooLarge, "4 KiB"),
        ("system.tokens", "create", token(text(1), 257), TooLarge, "256"),
        ("system.tokens", "create", token(text(129), 1), BadPayload, "128 bytes"),
        ("guest", "$mount", json!({"ops": ops(257)}), TooLarge, "256"),
        ("guest", "$mount", json!({"description": text((8 << 10) + 1)}), TooLarge, "8 KiB"),
        ("guest", "$mount", json!({"description": text(256 << 10)}), TooLarge, "256 KiB"),
        ("guest", "$mount", json!({"componentClass": text(129)}), BadPayload, "128"),
    ];
    assert_refused(&link, rows).await;

    for number in 0..1024 {
        link.ask(&format!("guest.n{number}"), "$mount", json!({})).await;
    }
    for _ in 0..50 {
        link.ask("system.plans", "propose", plan(text(1), 1)).await;
    }
    let rows = vec![
        ("guest.more", "$mount", json!({}), TooLarge, "1024 mounts"),
        ("system.plans", "propose", plan(text(1), 1), Overloaded, "50"),
    ];
    assert_refused(&link, rows).await;
    assert_eq!(link.turn(json!({"text": "hi"})).await.text, "re: hi");
}

#[tokio::test]
async fn a_frame_that_would_swell_when_parsed_is_refused_on_every_path() {
    let folder = Folder::empty();
    let server = folder.serve_confined(1024).await;
    let (owner, before) = (&server.announcement, server.process.peak_memory());
    let many = format!("[{}0]", "[[0]],".repeat(MIB));
    let frame = format!(r#"{{"id":1,"to":"{CONFIG}","op":"set","payload":{{"key":"a","value":{many}}}}}"#);
    for link in [Link::socket(owner).await, Link::post(owner)] {
        assert_error(&link.raw(1, frame.clone()).await.refusal().await, TooLarge, &["1000000 values"]);
    }
    for path in ["mcp", "v1/chat/completions"] {
        for (body, fact) in
            [(many.clone(), "values"), ("[".repeat(65), "64 levels"), (text(17 * MIB), "16 MiB")]
        {
            let request = http_client().post(format!("{}/{path}", owner.url)).bearer_auth(&owner.token);
            let response = request.body(body).send().await.unwrap();
            assert_eq!(response.status(), 413);
            assert_mentions(&response.text().await.unwrap(), &[fact]);
        }
    }
    assert!(server.process.peak_memory() - before < 100 * MIB as u64);
}

#[tokio::test]
async fn a_model_file_cannot_fill_the_memory() {
    let folder = Folder::empty();
    folder.write("config.toml", "local = { threads = 1, idle_secs = 0 }");
    let server = folder.serve_confined(1024).await;
    let (link, mut model) = (server.link().await, TinyModel::random("llama"));
    folder.write("tiny.gguf", model.gguf());
    link.ask(LOCAL, "add", json!({"path": folder.path("tiny.gguf")})).await;
    let assert_fails = async |file: Vec<u8>, fact| {
        folder.write("tiny.gguf", file);
        let completion = json!({"model": "local/tiny", "messages": [{"role": "user", "text": "hi"}]});
        link.send(INFERENCE, "complete", completion).await.outcome().await.assert_failed(
            "",
            ProviderFailed,
            &[fact],
        );
    };

    let doubled =
        "{% set ns = namespace(l=[]) %}{% for i in range(60) %}{% set ns.l = [ns.l, ns.l] %}{% endfor %}";
    for (using, fact) in [
        ("{{ ns.l }}", "32 MiB"),
        ("{{ ns.l ~ '' }}", "32 MiB"),
        ("{{ ns.l | tojson }}", "32 MiB"),
        ("{{ [ns.l] | map('string') | list }}", "32 MiB"),
        ("{{ ''.join([ns.l]) }}", "32 MiB"),
        ("{{ raise_exception(ns.l) }}", "32 MiB"),
        ("{{ ['a' * 1000000] * 100000 }}", "32 MiB"),
        ("{% set ns.l = ns %}{{ ns }}", "128 levels"),
        ("{{ debug() }}", "debug is unknown"),
        ("{% set ns.l = 'a' %}{% for i in range(60) %}{% set ns.l = ns.l + ns.l %}{% endfor %}", "fuel"),
        (&text(64 << 10), "64 KiB"),
    ] {
        model.template = format!("{doubled}{using}");
        assert_fails(model.gguf(), fact).await;
    }

    let long = |number: usize| (number as u64).to_le_bytes().to_vec();
    let list = |name: u8| {
        [long(1), vec![name, 9, 0, 0, 0, 0, 0, 0, 0], long(3 * MIB / 2), vec![0; 3 * MIB / 2]].concat()
    };
    assert_fails(
        [b"GGUF\x03\0\0\0".into(), long(0), long(20), (0..20).flat_map(list).collect()].concat(),
        "items",
    )
    .await;
}
