use std::ops::Deref;

use mountbus::{Announcement, App, Bus, Caller};

use crate::{Folder, Link, Provider, soon};

/// mountbus in this process, with a scripted provider. It stands for a link of the local user's.
pub struct Chat {
    pub provider: Provider,
    pub app: App,
    link: Link,
    folder: Option<Folder>,
    settings: String,
}

impl Chat {
    /// Nothing is written to disk.
    pub async fn start() -> Self {
        Self::with("").await
    }

    /// With more settings, as dotted keys. The provider is called `mock`.
    pub async fn with(settings: &str) -> Self {
        let provider = Provider::start().await;
        let settings = provider.settings() + settings;
        Self::open(provider, settings, None).await
    }

    pub async fn on_disk() -> Self {
        Self::at(Folder::empty()).await
    }

    pub async fn at(folder: Folder) -> Self {
        let provider = Provider::start().await;
        let settings = provider.settings();
        Self::open(provider, settings, Some(folder)).await
    }

    async fn open(provider: Provider, settings: String, folder: Option<Folder>) -> Self {
        let mut builder = App::builder()
            .settings(format!("picker = {{ keychain = false, find_ollama = false }}\n{settings}"));
        if let Some(folder) = &folder {
            builder = builder.home(folder.home());
        }
        let app = soon("the app to start", builder.start()).await.expect("the app starts");
        Self { provider, link: Link::direct(app.bus()), app, folder, settings }
    }

    pub async fn restart(self) -> Self {
        self.restart_after(|_| {}).await
    }

    /// Stops in good order, lets `meddle` at the files, and starts again.
    pub async fn restart_after(self, meddle: impl FnOnce(&Folder)) -> Self {
        let Self { provider, app, folder, settings, .. } = self;
        soon("the app to stop", app.shutdown()).await;
        if let Some(folder) = &folder {
            meddle(folder);
        }
        Self::open(provider, settings, folder).await
    }

    pub fn bus(&self) -> Bus {
        self.app.bus()
    }

    pub fn folder(&self) -> &Folder {
        self.folder.as_ref().expect("this chat is on disk")
    }

    pub fn as_user(&self, name: &str) -> Link {
        Link::direct(self.bus().with_caller(Caller::user(name)))
    }

    pub fn serve(&mut self) -> Announcement {
        self.app.serve("127.0.0.1:0").expect("a free port")
    }
}

impl Deref for Chat {
    type Target = Link;

    fn deref(&self) -> &Link {
        &self.link
    }
}
