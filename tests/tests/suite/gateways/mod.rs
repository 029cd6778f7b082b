//! The gateways, with the real clients. A client's script makes its own checks, and directs the model through
//! `test.model`.

mod acp;
mod mcp;
mod openai;

use std::{env, ffi::OsStr, future::ready};

use futures::stream;
use mountbus::{Announcement, App, Error, Result, ScriptedModel, Streamed, actor, protocol::Effect};
use mountbus_tests::{Folder, Link, Nest, Process, binary, outside::in_repository};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::embedding::host;

#[derive(Default)]
struct Orders(Vec<u32>);

#[derive(Deserialize, JsonSchema)]
struct Refund {
    order: u32,
}

/// A shop's orders.
#[actor]
impl Orders {
    /// The orders that have been refunded.
    #[op(read)]
    fn refunded(&self) -> Value {
        json!({"orders": self.0})
    }

    #[op(write)]
    fn refund(&mut self, Refund { order }: Refund) -> Result<String> {
        if self.0.contains(&order) {
            return Err(Error::failed("it has been refunded already"));
        }
        self.0.push(order);
        Ok(format!("refunded {order}"))
    }

    #[op(read, name = "count.up")]
    fn count(&self, to: u8) -> Streamed<(), u8> {
        Streamed::new((), stream::iter((1..=to).map(Ok)))
    }

    #[op(dangerous)]
    fn burn(&mut self) {}

    #[snapshot]
    fn overview(&self) -> Value {
        self.refunded()
    }
}

struct Shop {
    app: App,
    model: ScriptedModel,
    owner: Link,
    /// With the owner's token.
    server: Announcement,
    /// It reaches `shop.*`, up to `write`.
    token: String,
    folder: Folder,
}

impl Shop {
    async fn open() -> Self {
        let folder = Folder::empty();
        let (mut app, model, owner) = host(App::builder().home(folder.home())).await;
        let bus = app.bus();
        bus.mount("shop.orders", Orders::default).await.unwrap();
        bus.expose("payroll").value("private").await.unwrap();
        let (script, mounts) = (model.clone(), bus.clone());
        let will = move |steps: Vec<Value>| {
            for step in steps {
                match (step.as_str(), step["fails"].as_str()) {
                    (Some(text), _) => script.says(text),
                    (_, Some(message)) => script.fails(message),
                    _ => script.calls("shop.orders", "refund", step),
                };
            }
            ready(Result::<_>::Ok(()))
        };
        let mount = move |at: String| mounts.mount(&at, Orders::default).into_future();
        let director = bus.expose("test.model").op("will", Effect::Write, "Adds steps.", will);
        director.op("mount", Effect::Write, "Mounts more orders.", mount).await.unwrap();
        let server = app.serve("127.0.0.1:0").unwrap();
        let mut shop = Self { app, model, owner, server, token: String::new(), folder };
        shop.token = shop.token_for("clerk", "write").await.token;
        shop
    }

    async fn token_for(&self, user: &str, effect: &str) -> Announcement {
        let rights = json!({"user": user, "mounts": ["shop.*"], "effect": effect});
        let token = self.owner.ask("system.tokens", "create", rights).await["token"].as_str().unwrap().into();
        Announcement { token, ..self.server.clone() }
    }

    /// Runs a client's script against each place that the site can be, in a shop of its own.
    async fn everywhere(program: impl AsRef<OsStr>, arguments: &[&str]) {
        for place in [None, Some(0), Some(1)] {
            let shop = Self::open().await;
            let nests = Nest::both(&shop.app.site());
            shop.run(place.map_or(&shop.server, |place: usize| &nests[place].server), &program, arguments)
                .await;
        }
    }

    async fn run(&self, at: &Announcement, program: impl AsRef<OsStr>, arguments: &[&str]) {
        let mut variables = inherited();
        let paths = [("MOUNTBUS", binary("mountbus")), ("MOUNTBUS_HOME", self.folder.path(""))];
        variables.extend(paths.map(|(name, path)| (name.into(), path.display().to_string())));
        let access = [("URL", &at.url), ("OWNER", &self.server.token), ("TOKEN", &self.token)];
        variables.extend(access.map(|(name, value)| (name.into(), value.clone())));
        Process::spawn(program, arguments, &variables).slow_output().await.success();
    }

    async fn refunded(&self) -> Value {
        self.owner.ask("shop.orders", "refunded", Value::Null).await["orders"].take()
    }
}

/// What the repository's scripts need to find their tools.
fn inherited() -> Vec<(String, String)> {
    env::vars().filter(|(name, _)| ["PATH", "HOME", "XDG_CACHE_HOME"].contains(&&**name)).collect()
}

fn script(path: &str) -> String {
    in_repository(path).display().to_string()
}
