//! A request and its reply with async-nats alone.

use anyhow::Result;
use async_nats::Client;
use futures::StreamExt;

use super::{Nats, Threads};

const SUBJECT: &str = "bare.next";

pub struct Bare {
    client: Client,
    _threads: [Threads; 2],
}

impl Bare {
    /// Each end has a runtime like `#[tokio::main]`'s. With `one_thread`, each end does everything on a single thread.
    pub async fn start(nats: &Nats, one_thread: bool) -> Result<Self> {
        let count = if one_thread { 1 } else { std::thread::available_parallelism()?.get() };
        let (asking, answering, url) = (Threads::start(count)?, Threads::start(count)?, nats.url.clone());
        let connect = move || {
            let url = url.clone();
            async move { Ok(async_nats::connect(url).await?) }
        };
        let responder = answering.run(connect()).await?;
        let respond = async move {
            let mut requests = responder.subscribe(SUBJECT).await?;
            let warmer = responder.clone();
            tokio::spawn(async move {
                while let Some(request) = requests.next().await {
                    let next = serde_json::from_slice::<u64>(&request.payload)? + 1;
                    if let Some(asker) = request.reply {
                        responder.publish(asker, next.to_string().into()).await?;
                    }
                }
                anyhow::Ok(())
            });
            // Once this is answered, the server knows of the subscription.
            Ok(warmer.request(SUBJECT, "0".into()).await?)
        };
        answering.run(respond).await?;
        let client = if one_thread { connect().await? } else { asking.run(connect()).await? };
        Ok(Self { client, _threads: [asking, answering] })
    }

    pub async fn next(&self, number: u64) -> Result<u64> {
        Ok(serde_json::from_slice(&self.client.request(SUBJECT, number.to_string().into()).await?.payload)?)
    }
}
