//! Calls between actors that share a thread.

use futures::{StreamExt, TryStreamExt, stream};
use mountbus::{Call, Code, Result, Runtime, Streamed, actor};
use mountbus_tests::{eventually, soon};

#[derive(Default)]
struct Tally(Vec<u32>);

#[actor]
impl Tally {
    #[op(write)]
    fn add(&mut self, number: u32) -> Vec<u32> {
        assert_ne!(number, 13, "unlucky");
        self.0.push(number);
        self.0.clone()
    }

    #[op(read)]
    fn len(&self) -> usize {
        self.0.len()
    }

    #[op(read)]
    fn each(&self) -> Streamed<(), u32> {
        actix::spawn(async {});
        Streamed::new((), stream::iter(self.0.clone()).map(Ok))
    }
}

struct Neighbour;

#[actor]
impl Neighbour {
    /// Posts all the calls, and awaits the last first.
    #[op(write)]
    async fn add(&self, numbers: Vec<u32>, call: &Call) -> Vec<Result<Vec<u32>>> {
        let (mut posted, mut answers): (Vec<_>, _) =
            (numbers.into_iter().map(|number| call.bus().ask("tally", "add", number)).collect(), Vec::new());
        while let Some(answer) = posted.pop() {
            answers.push(answer.await);
        }
        answers
    }

    #[op(read)]
    async fn read_in_a_task(&self, call: &Call) -> Result<Vec<u32>> {
        let bus = call.bus().clone();
        let reading =
            async move { bus.stream::<_, (), u32, _>("tally", "each", ()).await?.try_collect().await };
        tokio::spawn(reading).await.unwrap()
    }

    #[op(read)]
    async fn wait_for(&self, len: usize, call: &Call) -> Result<()> {
        while call.bus().ask::<_, usize, _>("tally", "len", ()).await? < len {}
        Ok(())
    }
}

async fn neighbours() -> (Runtime, impl AsyncFn(&[u32]) -> Vec<Result<Vec<u32>>>) {
    let runtime = Runtime::start().unwrap();
    let bus = runtime.bus();
    bus.mount("tally", Tally::default).await.unwrap();
    bus.mount("neighbour", || Neighbour).beside("tally").await.unwrap();
    (runtime, async move |numbers: &[u32]| bus.ask("neighbour", "add", numbers.to_vec()).await.unwrap())
}

#[tokio::test]
async fn they_keep_their_order_and_a_panic_restarts_only_the_actor_that_was_asked() {
    let (runtime, add) = neighbours().await;
    add(&[1]).await;
    assert_eq!(add(&[2]).await, [Ok(vec![1, 2])]);
    assert_eq!(add(&[3, 4]).await, [Ok(vec![1, 2, 3, 4]), Ok(vec![1, 2, 3])]);
    assert_eq!(add(&[13]).await[0].as_ref().unwrap_err().code, Code::Panicked);
    assert_eq!(add(&[5]).await, [Ok(vec![5])]);

    let restarts = |mount: &str| {
        runtime
            .bus()
            .mounts(<_>::default())
            .mounts
            .iter()
            .find(|entry| *entry.mount == *mount)
            .unwrap()
            .counters
            .restarts
    };
    assert_eq!((restarts("tally"), restarts("neighbour")), (1, 0));
    soon("the unmount", runtime.bus().unmount("tally")).await.unwrap();
}

#[tokio::test]
async fn an_op_may_spawn_on_its_thread_whichever_task_asks() {
    let (runtime, add) = neighbours().await;
    add(&[1]).await;
    for _ in 0..3 {
        assert_eq!(runtime.bus().ask("neighbour", "read_in_a_task", ()).await, Ok(vec![1_u32]));
    }
}

#[tokio::test]
async fn one_that_asks_without_end_leaves_the_thread_to_others_too() {
    let (runtime, add) = neighbours().await;
    let bus = runtime.bus();
    let waiting = bus.ask::<_, (), _>("neighbour", "wait_for", 1_usize);
    eventually("many asks", async || {
        bus.mounts(<_>::default()).mounts.iter().any(|entry| entry.counters.calls > 1000)
    })
    .await;
    soon("another call", add(&[1])).await;
    soon("the wait to end", waiting).await.unwrap();
}
