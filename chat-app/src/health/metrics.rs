//! The metrics, in the text format of Prometheus. They are read from counters that are kept anyway.

use std::fmt::{Display, Write};

use mountbus_actors::{Census, Condition};
use mountbus_protocol::{Reason, builtin::Counters};
use mountbus_runtime::{Result, Totals};
use serde::Serialize;
use serde_json::json;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// Each is there from the start, so that its first turn shows as a rise.
const REASONS: [Reason; 6] = [
    Reason::Complete,
    Reason::Cancelled,
    Reason::Length,
    Reason::StepLimit,
    Reason::Interrupted,
    Reason::Error,
];

/// What does not answer is left out, so that the rest can show why.
pub struct Figures {
    pub is_ready: bool,
    pub turns: Option<Census>,
    pub store: Option<Result<Condition>>,
    pub links: usize,
    pub worker_tasks: usize,
}

#[derive(Default)]
struct Sheet(String);

impl Figures {
    pub fn with(self, totals: &Totals) -> String {
        let mut sheet = Sheet::default();
        let version = label("version", env!("CARGO_PKG_VERSION"));
        sheet.family("mountbus_build_info", "The version of mountbus.", [(version, 1)]);
        sheet.one("mountbus_ready", "Whether /readyz says yes.", u8::from(self.is_ready));
        sheet.one("mountbus_links", "Open sockets, and requests that are being answered.", self.links);
        sheet.one(
            "mountbus_tasks",
            "Live tokio tasks on mountbus's threads.",
            totals.tasks + self.worker_tasks,
        );
        if let Some(Ok(Condition { journal_bytes, can_write })) = self.store {
            sheet.one("mountbus_store_bytes", "The size of the journal of sessions.", journal_bytes);
            sheet.one("mountbus_store_writable", "Whether the store can write.", u8::from(can_write.is_ok()));
        }
        self.turns.iter().for_each(|turns| sheet.turns(turns));
        sheet.mounts(totals);
        sheet.process();
        sheet.0
    }
}

impl Sheet {
    fn turns(&mut self, Census { running, waiting, endings }: &Census) {
        let states = [(label("state", "running"), running), (label("state", "waiting"), waiting)];
        self.family("mountbus_turns", "Turns that are running, or waiting on a card.", states);
        let ended = REASONS.map(|reason| {
            let alike = endings.0.iter().filter(|(other, ..)| *other == reason);
            (label("reason", reason), alike.map(|(.., count)| count).sum::<u64>())
        });
        self.family("mountbus_turns_ended_total", "Turns that have ended.", ended);
        let failed = endings.0.iter().filter_map(|&(_, code, count)| Some((label("code", code?), count)));
        self.family("mountbus_turn_errors_total", "Turns that have ended in an error.", failed);
    }

    fn mounts(&mut self, Totals { classes, .. }: &Totals) {
        let mounts = classes.iter().flat_map(|(name, class)| {
            let labels = move |status| format!("{},{}", label("class", name), label("status", status));
            class.mounts.iter().map(move |&(status, count)| (labels(status), count))
        });
        self.family("mountbus_mounts", "Mounted actors.", mounts);
        let mut by_class = |metric, help, read: fn(&Counters) -> f64| {
            self.family(
                metric,
                help,
                classes.iter().map(|(name, class)| (label("class", name), read(&class.counters))),
            );
        };
        by_class("mountbus_calls_total", "Calls whose handler has ended.", |sum| sum.calls as f64);
        by_class("mountbus_call_errors_total", "Calls that failed, timed out or found no room.", |sum| {
            sum.errors as f64
        });
        by_class("mountbus_call_seconds_total", "Time from sending to the handler's end.", |sum| {
            sum.latency_micros as f64 / 1e6
        });
        by_class("mountbus_restarts_total", "Restarts of actors after a panic.", |sum| sum.restarts.into());
        by_class("mountbus_calls_queued", "Calls that wait in a mailbox.", |sum| sum.queued.into());
        by_class("mountbus_calls_active", "Running handlers, and open streams.", |sum| sum.active.into());
    }

    fn process(&mut self) -> Option<()> {
        let (pid, mut system) = (sysinfo::get_current_pid().ok()?, System::new().ok()?);
        let (own, wanted) =
            (ProcessesToUpdate::Some(&[pid]), ProcessRefreshKind::nothing().with_memory().with_cpu());
        system.refresh_processes_specifics(own, false, wanted.without_tasks());
        let process = system.process(pid)?;
        let cpu_seconds = process.accumulated_cpu_time() as f64 / 1e3;
        self.one("process_cpu_seconds_total", "Processor time, user and system.", cpu_seconds);
        self.one("process_resident_memory_bytes", "Resident memory.", process.memory());
        self.one("process_start_time_seconds", "When the process started, since 1970.", process.start_time());
        self.one("process_open_fds", "Open file descriptors.", process.open_files()?);
        self.one("process_max_fds", "The limit on file descriptors.", process.open_files_limit()?);
        // Last, because sysinfo keeps a file open for each thread.
        system.refresh_processes_specifics(own, false, wanted.with_tasks());
        let others = system.process(pid)?.tasks()?.iter().filter(|&&thread| thread != pid);
        self.one("process_threads", "Threads of the process.", 1 + others.count());
        Some(())
    }

    fn one(&mut self, name: &str, help: &str, value: impl Display) {
        self.heading(name, help);
        _ = writeln!(self.0, "{name} {value}");
    }

    fn family(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (String, impl Display)>) {
        self.heading(name, help);
        samples.into_iter().for_each(|(labels, value)| _ = writeln!(self.0, "{name}{{{labels}}} {value}"));
    }

    fn heading(&mut self, name: &str, help: &str) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        _ = writeln!(self.0, "# HELP {name} {help}\n# TYPE {name} {kind}");
    }
}

/// Every value is a name from the source code, which JSON quotes as Prometheus does.
fn label(name: &str, value: impl Serialize) -> String {
    format!("{name}={}", json!(value))
}
