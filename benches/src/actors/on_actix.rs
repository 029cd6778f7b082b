//! actix on a thread of its own, with a map from names to addresses: what mountbus is built on.

use std::{
    ops::Range,
    sync::{Arc, mpsc},
    thread,
};

use actix::{Actor, Addr, ArbiterHandle, Context, Handler, Message, ResponseFuture, System};
use anyhow::{Context as _, Result};
use dashmap::DashMap;

use super::trial::{Counter, Library, count_up, name};

type Registry = Arc<DashMap<String, Addr<Sum>>>;

pub struct Actix {
    arbiter: ArbiterHandle,
    registry: Registry,
}

#[derive(Clone)]
pub struct ByName {
    registry: Registry,
    name: String,
}

struct Sum(u64);

struct Add(u64);

impl Actor for Sum {
    type Context = Context<Self>;
}

impl Message for Add {
    type Result = u64;
}

impl Handler<Add> for Sum {
    type Result = u64;

    fn handle(&mut self, Add(amount): Add, _: &mut Context<Self>) -> u64 {
        self.0 += amount;
        self.0
    }
}

struct Neighbour;

struct Count(ByName, u64);

impl Actor for Neighbour {
    type Context = Context<Self>;
}

impl Message for Count {
    type Result = Result<()>;
}

impl Handler<Count> for Neighbour {
    type Result = ResponseFuture<Result<()>>;

    fn handle(&mut self, Count(counter, asks): Count, _: &mut Context<Self>) -> Self::Result {
        Box::pin(async move { count_up(&counter, asks).await })
    }
}

impl Counter for ByName {
    async fn add(&self, amount: u64) -> Result<u64> {
        let address = self.registry.get(&self.name).context("no such counter")?.clone();
        Ok(address.send(Add(amount)).await?)
    }
}

impl Library for Actix {
    type Counter = ByName;

    fn start() -> Result<Self> {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let system = System::new();
            _ = sender.send(System::current().arbiter().clone());
            system.run()
        });
        Ok(Self { arbiter: receiver.recv()?, registry: Registry::default() })
    }

    async fn spawn(&mut self, numbers: Range<u64>) -> Result<()> {
        for number in numbers {
            self.registry.insert(name(number), Sum::start_in_arbiter(&self.arbiter, |_| Sum(0)));
        }
        Ok(())
    }

    fn counter(&self, number: u64) -> ByName {
        ByName { registry: self.registry.clone(), name: name(number) }
    }

    async fn count_from_neighbour(&self, asks: u64) -> Result<()> {
        Neighbour::start_in_arbiter(&self.arbiter, |_| Neighbour).send(Count(self.counter(0), asks)).await?
    }
}
