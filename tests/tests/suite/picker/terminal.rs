use mountbus_tests::{Folder, Hub, TinyModel, Tmux};

use super::{KEY, locked_provider};

#[tokio::test]
async fn send_opens_the_picker_and_then_sends_what_was_typed() {
    let (provider, folder) = (locked_provider().await, Folder::empty());
    let tmux = Tmux::start(&folder, 100, 50).await;
    tmux.enter("mountbus send is anyone there");
    tmux.until("Another server").await;
    tmux.press("Up Enter").await;
    tmux.until("Base URL:").await;
    tmux.enter(&provider.url);
    tmux.until("It speaks:").await;
    tmux.press("Enter").await;
    tmux.until("API key:").await;
    tmux.paste(KEY, true).await;
    assert!(!tmux.until(&"•".repeat(KEY.len())).await.contains(KEY));
    tmux.press("Enter").await;
    tmux.until("Model:").await;
    tmux.press("Enter").await;
    tmux.until("A name for it:").await;
    tmux.enter("work");
    let screen = tmux.until("re: is anyone there").await;
    assert!(screen.contains("Warning") && !screen.contains(KEY), "{screen}");
}

#[tokio::test]
async fn the_picker_downloads_a_model_by_its_name() {
    let hub = Hub::start(vec![("tiny-Q8_0.gguf", TinyModel::reciting(&[b"Hello."]).gguf())]).await;
    let folder = Folder::empty().variable("HF_ENDPOINT", &hub.url);
    let tmux = Tmux::start(&folder, 100, 50).await;
    tmux.enter("mountbus send hi");
    tmux.until("Another download").await;
    tmux.press("Down Down Enter").await;
    tmux.until("OWNER/REPO").await;
    tmux.enter(Hub::REPOSITORY);
    tmux.until("(y/N)").await;
    tmux.enter("y");
    tmux.until("Hello.").await;
}
