use std::ops::Range;

use anyhow::{Result, anyhow};
use kameo::{
    Actor,
    actor::{ActorRef, Spawn},
    message::{Context, Message},
};

use super::trial::{Counter, Library, count_up};

pub struct Kameo(Vec<ActorRef<Sum>>);

#[derive(Actor)]
pub struct Sum(u64);

impl Message<u64> for Sum {
    type Reply = u64;

    async fn handle(&mut self, amount: u64, _: &mut Context<Self, u64>) -> u64 {
        self.0 += amount;
        self.0
    }
}

#[derive(Actor)]
struct Neighbour(ActorRef<Sum>);

impl Message<u64> for Neighbour {
    type Reply = Result<()>;

    async fn handle(&mut self, asks: u64, _: &mut Context<Self, Self::Reply>) -> Result<()> {
        count_up(&self.0, asks).await
    }
}

impl Counter for ActorRef<Sum> {
    async fn add(&self, amount: u64) -> Result<u64> {
        Ok(self.ask(amount).await?)
    }
}

impl Library for Kameo {
    type Counter = ActorRef<Sum>;

    fn start() -> Result<Self> {
        Ok(Self(Vec::new()))
    }

    async fn spawn(&mut self, numbers: Range<u64>) -> Result<()> {
        self.0.extend(numbers.map(|_| Sum::spawn(Sum(0))));
        Ok(())
    }

    fn counter(&self, number: u64) -> Self::Counter {
        self.0[number as usize].clone()
    }

    async fn count_from_neighbour(&self, asks: u64) -> Result<()> {
        Neighbour::spawn(Neighbour(self.counter(0))).ask(asks).await.map_err(|error| anyhow!("{error}"))
    }
}
