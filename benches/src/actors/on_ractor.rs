use std::ops::Range;

use anyhow::Result;
use ractor::{Actor, ActorProcessingErr, ActorRef, RpcReplyPort, call};

use super::trial::{Counter, Library, count_up};

type Handled<T> = Result<T, ActorProcessingErr>;

pub struct Ractor(Vec<ActorRef<Add>>);

pub struct Add(u64, RpcReplyPort<u64>);

struct Sum;

impl Actor for Sum {
    type Msg = Add;
    type State = u64;
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Add>, (): ()) -> Handled<u64> {
        Ok(0)
    }

    async fn handle(&self, _: ActorRef<Add>, Add(amount, reply): Add, sum: &mut u64) -> Handled<()> {
        *sum += amount;
        Ok(reply.send(*sum)?)
    }
}

struct Count(u64, RpcReplyPort<()>);

struct Neighbour(ActorRef<Add>);

impl Actor for Neighbour {
    type Msg = Count;
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Count>, (): ()) -> Handled<()> {
        Ok(())
    }

    async fn handle(&self, _: ActorRef<Count>, Count(asks, reply): Count, (): &mut ()) -> Handled<()> {
        count_up(&self.0, asks).await?;
        Ok(reply.send(())?)
    }
}

impl Counter for ActorRef<Add> {
    async fn add(&self, amount: u64) -> Result<u64> {
        Ok(call!(self, Add, amount)?)
    }
}

impl Library for Ractor {
    type Counter = ActorRef<Add>;

    fn start() -> Result<Self> {
        Ok(Self(Vec::new()))
    }

    async fn spawn(&mut self, numbers: Range<u64>) -> Result<()> {
        for _ in numbers {
            self.0.push(Actor::spawn(None, Sum, ()).await?.0);
        }
        Ok(())
    }

    fn counter(&self, number: u64) -> Self::Counter {
        self.0[number as usize].clone()
    }

    async fn count_from_neighbour(&self, asks: u64) -> Result<()> {
        let (neighbour, _) = Actor::spawn(None, Neighbour(self.counter(0)), ()).await?;
        Ok(call!(neighbour, Count, asks)?)
    }
}
