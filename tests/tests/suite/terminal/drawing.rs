use mountbus_tests::{Gate, Script, eventually};

use super::Scene;

const SAMPLE: &str = "# Heading\n\nSome **bold**, *slanted* and `coded` words, a [link](https://example.com/a), and \
    宽字符也会在正确的位置换行 too.\n\n1. one\n2. two\n   - nested\n\n> quoted\n\n\
    | 名前 | Count |\n|---|--:|\n| kettle | 3 |\n| 急須 | 12 |\n\n```rust\nfn main() { println!(\"hi\"); }\n```\n";

#[tokio::test]
async fn markdown_is_laid_out_again_at_every_size() {
    let scene = Scene::open().await;
    scene.provider.will(Script::says(SAMPLE));
    scene.enter("show me");
    scene.until("fn main()").await;
    for (columns, rows) in [("80", "34"), ("2", "2"), ("9", "5"), ("34", "38"), ("80", "34")] {
        scene.command(&["resize-window", "-x", columns, "-y", rows]);
        scene.press("Left").await;
        if columns.len() > 1 {
            scene.assert_screen(&format!("markdown-{columns}")).await;
        }
    }
    assert!(scene.coloured().contains("\x1b[38;5;5mfn"), "{}", scene.coloured());
}

#[tokio::test]
async fn no_color_leaves_only_weight() {
    let scene = Scene::at_shell("").await;
    scene.enter("export NO_COLOR=1");
    scene.chat("").await;
    scene.provider.will(Script::says("**bold** `code`\n```rust\nfn a() {}\n```"));
    scene.enter("go");
    scene.until("fn a()").await;
    let screen = scene.coloured();
    assert!(screen.contains("\x1b[1mbold"), "{screen}");
    let mut codes = screen.split("\x1b[").skip(1).flat_map(|rest| rest.split('m').next().unwrap().split(';'));
    assert!(codes.all(|code| code.len() == 1 || ["39", "49"].contains(&code)), "{screen}");
}

#[tokio::test]
async fn escape_sequences_are_shown_and_do_nothing() {
    let scene = Scene::open().await;
    let title = scene.state("pane_title");
    scene.provider.will(Script::says(
        "a\x1b]2;owned\x07b\n\n&#27;[2J \u{9b}H \u{202e}cba\n```\n\x1b]52;c;aGk=\x07\n```",
    ));
    scene.enter("go");
    let screen = scene.until(r"\u001b]52;c;aGk=\u0007").await;
    mountbus_tests::assert_mentions(&screen, &[r"a\u001b]2;owned\u0007b", r"\u001b[2J \u009bH \u202ecba"]);
    scene.press("M-c").await;
    eventually("the copy", async || !scene.command(&["list-buffers"]).is_empty()).await;
    assert_eq!(scene.command(&["list-buffers"]).lines().count(), 1);
    assert!(scene.command(&["show-buffer"]).starts_with(r"a\u001b]2;owned"));
    assert_eq!(scene.state("pane_title"), title);
}

#[tokio::test]
async fn scrolling_holds_its_place_under_a_stream_and_reaches_the_first_message() {
    let (scene, gate) = (Scene::at_shell("").await, Gate::default());
    let server = scene.folder.serve().await;
    let link = server.link().await;
    let session = link.begin("the very first").await;
    for number in 2..=35 {
        link.follow_up(&session, &format!("message {number}")).await;
    }
    scene.chat(&format!("--session {session}")).await;
    scene.until("re: message 35").await;
    scene.provider.will(
        Script::stream().token("begun").wait(&gate).token(&"\n\nmore".repeat(30)).token(" ended").finish(),
    );
    scene.enter("go");
    scene.until("begun").await;

    scene.command(&["send-keys", "-l", &scene.mouse_on(64, "begun").await.repeat(2)]);
    scene.until_gone("begun").await;
    scene.press("Left").await;
    let transcript = |screen: String| screen.lines().skip(2).take(18).collect::<Vec<_>>().join("\n");
    let held = transcript(scene.screen());
    gate.open();
    assert_eq!(transcript(scene.until_gone("Esc stop").await), held);

    eventually("the first message", async || {
        scene.press("M-PageUp M-PageUp M-PageUp M-PageUp").await;
        scene.screen().contains("▌ the very first")
    })
    .await;
    scene.press("M-PageDown").await;
    scene.until_gone("the very first").await;
    scene.click("latest").await;
    scene.until("more ended").await;
}

#[tokio::test]
async fn only_web_mail_and_file_links_open() {
    let scene = Scene::open().await;
    scene.install("xdg-open", &format!("echo \"$1\" >> {}", scene.path("opened").display()));
    scene
        .provider
        .will(Script::says("[odd](ssh://a.example) [page](https://b.example/c) <d@e.example> file:///f/g"));
    scene.enter("go");
    scene.click("odd").await;
    scene.until("Only web, mail and file links open").await;
    let mut expected = String::new();
    for (label, address) in
        [("page", "https://b.example/c"), ("d@e", "mailto:d@e.example"), ("file:/", "file:///f/g")]
    {
        scene.click(label).await;
        expected += &format!("{address}\n");
        eventually(address, async || {
            std::fs::read_to_string(scene.path("opened")).is_ok_and(|opened| opened == expected)
        })
        .await;
    }
}
