//! A server in steady use takes no more of the machine at the end than it did once it was warm.

use std::{env, time::Duration};

use mountbus_tests::{Folder, Provider, Server, disk_use, http_client};
use tokio::time::{MissedTickBehavior, interval};

use super::{MIB, workload};

/// With `SOAK_MINUTES`, there is a round each second for that long.
const QUICK_ROUNDS: u64 = 24;

/// What is sampled after each round, and by how much it may rise: caches fill, and idle threads linger.
const MEASURES: [(&str, u64); 6] = [
    ("memory", 8 * MIB as u64),
    ("descriptors", 2),
    ("threads", 3),
    ("tasks", 2),
    ("children", 0),
    ("store", 2 * MIB as u64),
];

async fn sample(Server { process, announcement }: &Server, folder: &Folder) -> [u64; MEASURES.len()] {
    let request = http_client().get(format!("{}/metrics", announcement.url)).bearer_auth(&announcement.token);
    let metrics = request.send().await.unwrap().text().await.unwrap();
    let tasks = metrics.lines().find_map(|line| line.strip_prefix("mountbus_tasks ")?.parse::<f64>().ok());
    let (tasks, store) = (tasks.expect("a count of tasks") as u64, disk_use(&folder.path("store")));
    [process.memory(), process.descriptors(), process.threads(), tasks, process.descendants(), store]
}

#[tokio::test]
async fn nothing_grows_under_steady_mixed_use() {
    let minutes = env::var("SOAK_MINUTES").ok().map(|minutes| minutes.parse::<u64>().expect("whole minutes"));
    let (provider, folder) = (Provider::start().await, Folder::empty().variable("PATH", "/usr/bin:/bin"));
    provider.improvise(workload::model);
    folder.write("config.toml", provider.settings() + &workload::settings());
    let server = folder.serve().await;
    let (link, mut samples) = (server.link().await, Vec::new());

    let rounds = minutes.map_or(QUICK_ROUNDS, |minutes| 60 * minutes);
    let mut pace = interval(Duration::from_millis(if minutes.is_some() { 1000 } else { 1 }));
    pace.set_missed_tick_behavior(MissedTickBehavior::Burst);
    for number in 1..=rounds {
        workload::round(&server.announcement, &link, number).await;
        provider.forget_bodies();
        pace.tick().await;
        let sample = sample(&server, &folder).await;
        if number % (rounds / 12) == 0 {
            let named = MEASURES.iter().zip(sample).map(|((name, _), value)| format!("{name} {value}"));
            println!("round {number}: {}", named.collect::<Vec<_>>().join(", "));
        }
        samples.push(sample);
    }

    // What is still being closed when a sample is taken is gone by the next, and a leak is in all of them.
    let quarters: Vec<_> = samples.chunks(samples.len() / 4).collect();
    for (measure, (name, slack)) in MEASURES.into_iter().enumerate() {
        let warm = quarters[1].iter().map(|sample| sample[measure]).max().unwrap();
        let last = quarters[3].iter().map(|sample| sample[measure]).min().unwrap();
        assert!(last <= warm + slack, "{name} rose from at most {warm} to at least {last}");
    }
    assert!(!server.stop().await.stderr.contains("panicked"));
}
