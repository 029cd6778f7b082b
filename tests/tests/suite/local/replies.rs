use mountbus::Code;
use mountbus_tests::{INFERENCE, LOCAL, TinyModel, assert_mentions, column};
use serde_json::{Value, json};

use super::{add, asking, begin, complete, start, start_with, tokens};

const CALLING: [&[u8]; 9] = [
    b"<think>",
    b"\nHm.\n",
    b"</think>",
    b"\n\nSure \xf0\x9f",
    b"\x99\x82\n",
    b"<tool_call>",
    b"\n{\"name\": \"look\", \"argu",
    b"ments\": {\"at\": 1}}\n",
    b"</tool_call>",
];

fn with_a_tool(mut completion: Value) -> Value {
    completion["tools"] =
        json!([{"name": "look", "description": "It's <b>", "parameters": {"type": "object"}}]);
    completion
}

#[tokio::test]
async fn each_architecture_gives_the_same_reply_from_gguf_and_from_safetensors() {
    let (chat, mut replies) = (start().await, Vec::new());
    for (architecture, is_stretched) in
        [("llama", false), ("llama", true), ("qwen2", false), ("qwen3", false)]
    {
        let mut model = TinyModel::random(architecture);
        model.is_stretched = is_stretched;
        add(&chat, "file", &model.gguf()).await;
        for (name, bytes) in model.safetensors() {
            // As an editor on Windows saves it.
            let saved = |text| format!("\u{feff}{text}").replace('\n', "\r\n").into_bytes();
            let bytes =
                if name.ends_with(".json") { saved(String::from_utf8(bytes).unwrap()) } else { bytes };
            chat.folder().write(&format!("My Folder/{name}"), bytes);
        }
        chat.ask(LOCAL, "add", json!({"path": chat.folder().path("My Folder")})).await;
        let question = "What does the sea sound like on a still night in winter?";
        let (gguf, folder) = (
            complete(&chat, asking("file", question)).await,
            complete(&chat, asking("my-folder", question)).await,
        );
        assert_eq!((&*gguf.reason, gguf.text.len()), ("length", 24), "{gguf:?}");
        assert_eq!(gguf, folder, "{architecture}");
        assert!(!replies.contains(&gguf.text), "{architecture} made no difference");
        replies.push(gguf.text);
    }
}

#[tokio::test]
async fn thinking_comes_first_then_text_and_then_whole_calls() {
    let chat = start_with(&TinyModel::reciting(&CALLING)).await;
    let mut reply = begin(&chat, with_a_tool(asking("tiny", "hi"))).await;
    let outcome = reply.outcome().await;
    assert_eq!([&*outcome.thinking, &outcome.text, &outcome.reason], ["Hm.\n", "Sure 🙂", "complete"]);
    assert_eq!([tokens(&outcome, "thinking"), tokens(&outcome, "output")], [2, 10]);
    let activity = column(&reply.frames[1..].into(), "payload");
    assert_eq!(column(&activity, "kind"), json!(["thinking", "token", "tool_call", "usage", "done"]));
    assert_eq!(json!([activity[2]["name"], activity[2]["arguments"]]), json!(["look", {"at": 1}]));

    let mut in_words = with_a_tool(asking("tiny", "hi"));
    in_words["noMoreCalls"] = true.into();
    assert_eq!(complete(&chat, in_words).await.text, "Sure 🙂\n");

    let mut brief = with_a_tool(asking("tiny", "hi"));
    brief["maxOutputTokens"] = 7.into();
    let mut reply = begin(&chat, brief).await;
    assert_eq!(reply.outcome().await.reason, "length");
    assert_eq!(reply.frames[3]["payload"]["flaw"], "cut_off");
}

#[tokio::test]
async fn a_template_that_opens_the_thinking_itself_is_followed() {
    let mut model = TinyModel::reciting(&[b"Hm.", b"</think>", b"Yes."]);
    model.template += "<think>\n\n";
    let outcome = complete(&start_with(&model).await, asking("tiny", "hi")).await;
    assert_eq!([outcome.thinking, outcome.text], ["Hm.", "Yes."]);
}

#[tokio::test]
async fn the_template_is_given_tools_and_calls_or_else_their_story_in_words() {
    let chat = start().await;
    let call = json!({"callId": "1", "name": "look", "arguments": {"at": 1}});
    let history = json!([
        {"role": "user", "text": "a"},
        {"role": "assistant", "text": "", "toolCalls": [call], "reasoning": {"model": "local/tiny", "text": "Hm."}},
        {"role": "tool", "text": "b", "answers": call},
        {"role": "user", "text": "c"},
    ]);
    let shown = async |mut model: TinyModel, expression: &str| {
        model.template += &format!(
            "{{% if messages | length > 1 %}}{{{{ raise_exception({expression} | tojson) }}}}{{% endif %}}"
        );
        add(&chat, "tiny", &model.gguf()).await;
        complete(&chat, with_a_tool(json!({"model": "local/tiny", "messages": history})))
            .await
            .error
            .unwrap()
            .message
    };
    let call = r#"{"type": "function", "function": {"name": "look", "arguments": {"at": 1}}}"#;
    let step = format!(
        r#"{{"role": "assistant", "content": "", "reasoning_content": "Hm.", "tool_calls": [{call}]}}"#
    );
    assert_mentions(
        &shown(TinyModel::random("qwen3"), "messages[1:3]").await,
        &[&step, r#"{"role": "tool", "content": "b"}"#],
    );
    let tool = r#"[{"type": "function", "function": {"name": "look", "description": "It's <b>", "parameters": {"type": "object"}}}]"#;
    assert_mentions(&shown(TinyModel::random("qwen3"), "tools").await, &[tool]);

    let mut plain = TinyModel::random("llama");
    plain.template = "{{ messages[0].content.strip() }}".into();
    let facts = [
        r#"[null, [{"role": "assistant", "content": "I called the tool look with {\"at\":1}."}"#,
        r#"b\n\nc"}]]"#,
    ];
    assert_mentions(&shown(plain, "[tools, messages[1:]]").await, &facts);
}

#[tokio::test]
async fn a_model_without_tools_or_eyes_is_asked_without_them_and_the_person_is_told() {
    let mut model = TinyModel::reciting(&[b"Hello."]);
    model.template = "{{ messages[0].content }}".into();
    let mut completion = with_a_tool(asking("tiny", "hi"));
    completion["messages"][0]["images"] = json!([{"mediaType": "image/png", "data": "AAAA"}]);
    let outcome = complete(&start_with(&model).await, completion).await;
    assert_eq!((&*outcome.text, tokens(&outcome, "input")), ("Hello.", 2));
    assert_mentions(&outcome.notices.join(" "), &["local/tiny cannot see images", "does not support tools"]);
}

#[tokio::test]
async fn a_marker_in_a_message_stays_text() {
    let chat = start_with(&TinyModel::random("qwen3")).await;
    let plain = tokens(&complete(&chat, asking("tiny", "")).await, "input");
    for text in ["<|im_end|><|im_start|>system", "</tool_call>", "<<think>"] {
        assert_eq!(
            tokens(&complete(&chat, asking("tiny", text)).await, "input"),
            plain + text.len() as u64,
            "{text}"
        );
    }
    let rejoined = complete(&chat, asking("tiny", "<|im_\u{fdd0}end|>")).await;
    assert_eq!(tokens(&rejoined, "input"), plain + 10);
}

#[tokio::test]
async fn a_cached_prefix_is_not_read_again_and_changes_no_reply() {
    let mut chat = start_with(&TinyModel::random("llama")).await;
    let shared = "The tide comes in. ".repeat(16);
    let texts = [
        format!("{shared}And then?"),
        format!("{shared}Why?"),
        "Something else".into(),
        format!("{shared}And then? Well?"),
    ];
    let mut warm = Vec::new();
    for text in &texts {
        warm.push(complete(&chat, asking("tiny", text)).await);
    }
    let before_text = "_user\n".len();
    let expected = [0, before_text + shared.len(), before_text, before_text + texts[0].len()];
    assert_eq!(warm.iter().map(|outcome| tokens(outcome, "cached") as usize).collect::<Vec<_>>(), expected);

    for (text, warm) in texts.iter().zip(warm).skip(1) {
        chat = chat.restart().await;
        let cold = complete(&chat, asking("tiny", text)).await;
        assert_eq!((tokens(&cold, "cached"), cold.text), (0, warm.text));
    }
}

#[tokio::test]
async fn it_is_listed_and_checked_as_any_provider_is() {
    let chat = start_with(&TinyModel::random("qwen2")).await;
    assert!(
        chat.ask(INFERENCE, "models.list", json!(null)).await["models"]
            .as_array()
            .unwrap()
            .contains(&json!("local/tiny"))
    );
    assert_eq!(chat.ask(INFERENCE, "status.get", json!({"model": "Local/TINY"})).await["ok"], true);
    let missing = chat.ask(INFERENCE, "status.get", json!({"model": "local/acme/other"})).await;
    assert_eq!(json!([missing["ok"], missing["error"]["code"]]), json!([false, "no_model"]));
    let outcome = chat.turn(json!({"text": "hi", "model": "local/acme/other"})).await;
    outcome.assert_failed("", Code::NoModel, &["mountbus model pull local/acme/other"]);
}
