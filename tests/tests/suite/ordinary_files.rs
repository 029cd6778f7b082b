//! Files as people really save them give the same result as clean ones, or a refusal that names the cause.

use mountbus::Code;
use mountbus_tests::{CONFIG, Chat, Folder, SESSIONS, assert_error, assert_mentions};
use serde_json::json;

#[tokio::test]
async fn a_setting_of_several_lines_is_the_same_with_any_line_ends() {
    let folder = Folder::empty();
    folder.write("config.toml", "\u{feff}[agents.helper]\r\npersona = \"\"\"\r\nCafé.\r\nBe brief.\"\"\"\n");
    let chat = Chat::at(folder).await;
    let persona = async || chat.ask(CONFIG, "get", json!({"key": "agents.helper.persona"})).await;
    assert_eq!(persona().await, "Café.\nBe brief.");
    chat.set("agents.helper.persona", "One.\nTwo.").await;
    assert_eq!(persona().await, "One.\nTwo.");
}

#[tokio::test]
async fn what_pasting_leaves_in_the_settings_is_named() {
    for (text, facts) in [
        ("```toml\ndefault_model = 'a/b'\n```", ["line 1", "```"]),
        ("\ndefault_model\u{a0}= 'a/b'", ["line 2", "no-break"]),
        ("\r\n\r\ndefault_model = “a/b”", ["line 3", "curly quotes"]),
    ] {
        let folder = Folder::empty();
        folder.write("config.toml", text);
        assert_mentions(&folder.run(&["call", CONFIG, "get", "{}"]).await.stderr, &facts);
    }
}

#[tokio::test]
async fn a_file_that_is_not_what_the_command_reads_is_told_why() {
    let folder = Folder::empty();
    let (_server, path) = (folder.serve().await, folder.path("given.json"));
    for (bytes, facts) in [
        (&b" \r\n"[..], &["empty"][..]),
        (b"```json\n{}\n```", &["start with `{`"]),
        (b"\xff\xfe{\0}\0", &["given.json", "save it as UTF-8"]),
        (b"{\n\"caf\xe9\": 1}", &["line 2", "save it as UTF-8"]),
        (b"\n\n{\n\"a\" 1}", &["line 4"]),
        (&vec![b' '; 17 << 20], &["given.json", "16 MiB"]),
    ] {
        folder.write("given.json", bytes);
        for command in [&["import"][..], &["mcp", "import"]] {
            let output = folder.run(&[command, &[path.to_str().unwrap()]].concat()).await;
            assert_eq!(output.code, Some(1));
            assert_mentions(&output.stderr, facts);
        }
    }
}

#[tokio::test]
async fn an_import_with_a_wrong_value_names_its_field() {
    let chat = Chat::start().await;
    let export = json!({"sessionId": chat.begin("hi").await, "format": "json"});
    let exported = chat.ask(SESSIONS, "export", export).await;
    let document = exported["content"].as_str().unwrap().replace("\"assistant\"", "null");
    let refusal = chat.refusal(SESSIONS, "import", json!({"document": document})).await;
    assert_error(&refusal, Code::BadPayload, &["messages[1].role"]);
}
