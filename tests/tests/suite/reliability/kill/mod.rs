//! Rounds of `kill -9` under mixed load. Each client remembers what it has been promised, and checks it after every
//! start. `KILL_ROUNDS`, `KILL_SEED` and `KILL_BINARY` make a long run of it.

mod clerks;
mod talker;

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    path::PathBuf,
    time::{Duration, Instant},
};

use fastrand::Rng;
use futures::future::{join, join_all, join4};
use mountbus_tests::{Link, binary, soon};
use serde_json::Value;
use tokio::{sync::Notify, time::sleep};

use self::{
    clerks::{Notes, Runs, Setting},
    talker::Talker,
};
use super::{
    SERVE, attempt, list,
    scene::{Scene, with_tools},
    text,
    till::{TOOLS, Till},
    variable,
};

/// How often each kind of thing has been acknowledged, or has happened.
#[derive(Default)]
struct Tally {
    counts: RefCell<BTreeMap<&'static str, usize>>,
    changed: Notify,
}

impl Tally {
    fn count(&self, what: &'static str) {
        *self.counts.borrow_mut().entry(what).or_default() += 1;
        self.changed.notify_one();
    }

    fn total(&self) -> usize {
        self.counts.borrow().values().sum()
    }
}

/// One life of the server.
struct Round<'a> {
    link: Link,
    till: &'a Till,
    tally: &'a Tally,
}

impl Round<'_> {
    /// Nothing, once the server has been killed.
    async fn ask(&self, to: &str, op: &str, payload: Value) -> Option<Value> {
        let answer = attempt(&self.link, to, op, payload.clone()).await?;
        Some(answer.unwrap_or_else(|error| panic!("{to} {op} {payload}: {error}")))
    }
}

/// A value that was acknowledged, and the change to it whose answer the kill may have cut off.
#[derive(Debug, Default)]
struct Promised<T> {
    acknowledged: T,
    asked: Option<T>,
}

impl<T: Debug + PartialEq> Promised<T> {
    async fn change(&mut self, to: T, answered: impl Future<Output = Option<Value>>) -> Option<()> {
        self.asked = Some(to);
        answered.await?;
        self.asked.take().map(|to| self.acknowledged = to)
    }

    #[track_caller]
    fn check(&mut self, found: T) {
        assert!(
            found == self.acknowledged || Some(&found) == self.asked.as_ref(),
            "{found:?}, and not {self:?}"
        );
        *self = Self { acknowledged: found, asked: None };
    }
}

#[tokio::test]
async fn kills_under_mixed_load_lose_nothing_that_was_acknowledged_and_repeat_no_effect() {
    let (rounds, seed) = (variable("KILL_ROUNDS").unwrap_or(20), variable("KILL_SEED").unwrap_or(1));
    let program: PathBuf = variable("KILL_BINARY").unwrap_or_else(|| binary("mountbus"));
    let (scene, tally, mut random) = (Scene::set().await, Tally::default(), Rng::with_seed(seed));
    let mut talkers = TOOLS.map(|tool| Talker::new(tool, random.fork()));
    let (mut setting, mut notes, mut runs) =
        (Setting::default(), Notes::new(random.fork()), Runs::new(random.fork()));
    let (folder, mut start_up) = (&scene.folder, Duration::from_millis(50));

    for number in 0..=rounds {
        println!("seed {seed}, round {number}");
        if number % 5 == 4 {
            // What a power cut leaves: an index from another boot.
            folder.write("store/index/trust", "another boot");
            tally.count("index rebuilds");
        }
        for _ in 0..random.usize(..2) + usize::from(number % 5 == 4) {
            let starting = folder.spawn_other(&program, &SERVE);
            sleep(start_up.mul_f64(random.f64())).await;
            starting.kill().await;
            tally.count("kills during start-up");
        }
        let began = Instant::now();
        let server = folder.owned_by(folder.spawn_other(&program, &SERVE)).await;
        start_up = began.elapsed();

        let round = Round { link: with_tools(server.link().await).await, till: &scene.till, tally: &tally };
        let checks = join_all(talkers.iter_mut().map(|talker| talker.check(&round)));
        join4(checks, setting.check(&round), notes.check(&round), runs.check(&round)).await;
        scene.till.assert_none_paid_twice();
        if number == rounds {
            check_whole_store(&scene, &round, &talkers).await;
            break;
        }

        let (enough, then) =
            (tally.total() + random.usize(1..120), Duration::from_micros(random.u64(..3000)));
        let kill = async {
            while tally.total() < enough {
                soon("more to be acknowledged", tally.changed.notified()).await;
            }
            sleep(then).await;
            server.kill().await;
        };
        let talk = join_all(talkers.iter_mut().map(|talker| talker.work(&round)));
        join(join4(talk, setting.work(&round), notes.work(&round), runs.work(&round)), kill).await;
        tally.count("kills under load");
    }

    let (counts, effects) = (tally.counts.take(), scene.till.assert_none_paid_twice());
    println!("{counts:#?}, and {effects} effects, none of them twice");
    let kinds = [
        "prompts",
        "resent prompts",
        "interrupted turns",
        "decisions",
        "settings",
        "notes",
        "gates",
        "deletions",
        "forks",
    ];
    assert_eq!(kinds.into_iter().find(|kind| !counts.contains_key(kind)), None, "the load was not mixed");
}

/// No prompt has been stored twice, none is missing, and none of a deleted session is left in any file.
async fn check_whole_store(scene: &Scene, round: &Round<'_>, talkers: &[Talker]) {
    let (mut stored, mut copied) = (BTreeSet::new(), BTreeSet::new());
    for transcript in round.link.transcripts().await {
        let inherited = transcript["forkedFrom"]
            .as_str()
            .map_or(0, |turn| turn.rsplit('.').next().unwrap().parse().unwrap());
        for message in list(&transcript["messages"]).iter().filter(|message| message["role"] == "user") {
            let prompt = text(&message["text"]).to_owned();
            let is_own = message["turn"].as_u64().unwrap() > inherited;
            assert!(!is_own || stored.insert(prompt.clone()), "{prompt} was stored twice");
            copied.insert(prompt);
        }
    }
    let files =
        scene.folder.contents().into_values().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let files: Vec<_> = files.collect();
    let on_disk: BTreeSet<_> = files.iter().flat_map(|file| file.split('#')).collect();
    for talker in talkers {
        talker.check_archive(round).await;
        for prompt in talker.deleted.iter().filter(|prompt| !copied.contains(*prompt)) {
            assert!(!on_disk.contains(prompt.split('#').nth(1).unwrap()), "{prompt} is still on disk");
        }
    }
    assert_eq!(scene.folder.home().check(), [""; 0]);
}
