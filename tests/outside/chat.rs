struct Queue;

#[mountbus::actor]
impl Queue {
    #[snapshot]
    fn waiting(&self) -> [&str; 2] {
        ["backup", "invoices"]
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> mountbus::Result<()> {
    let mut app = mountbus::App::builder().home(mountbus::Home::at("chat-data")).start().await?;
    app.bus().mount("jobs.queue", || Queue).await?;
    app.serve("127.0.0.1:0")?;
    println!("{}&mount=jobs.queue", app.chat_link()?);
    std::future::pending().await
}
