//! A caller's bus, with the worker mounted somewhere else.

use std::{any::Any, time::Duration};

use anyhow::Result;
use mountbus::{App, Bus, Remote, Runtime, protocol::mounts::List};

use super::{MOUNT, Nats, Threads, Worker};

pub struct Site {
    pub bus: Bus,
    _running: Box<dyn Any>,
}

impl Site {
    pub async fn linked() -> Result<Self> {
        let (mut app, runtime, threads) =
            (App::builder().start().await?, Runtime::start()?, Threads::start(1)?);
        let (server, own) = (app.serve("127.0.0.1:0")?, runtime.bus());
        own.mount(MOUNT, || Worker).await?;
        let offer = async move {
            let remote = Remote::connect(&server.url, &server.token).await?;
            remote.offer(&own, MOUNT).await?;
            Ok(remote)
        };
        let remote = threads.run(offer).await?;
        Ok(Self { bus: app.bus(), _running: Box::new((remote, threads, app, runtime)) })
    }

    pub async fn cluster(nats: &Nats, workers: usize) -> Result<Self> {
        let node = |name: String| {
            App::builder()
                .settings(format!("[cluster]\nurl = {:?}\nnode = {name:?}\nexport = [{MOUNT:?}]", nats.url))
                .start()
        };
        let mut apps = vec![node("caller".into()).await?];
        for number in 0..workers {
            let app = node(format!("worker-{number}")).await?;
            app.bus().mount(MOUNT, || Worker).stateless().await?;
            apps.push(app);
        }
        let (bus, list) = (apps[0].bus(), List { search: Some(MOUNT.into()), ..List::default() });
        while bus.mounts(list.clone()).mounts.first().is_none_or(|entry| entry.nodes.len() < workers) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(Self { bus, _running: Box::new(apps) })
    }
}
