//! The system calls of the real binary: what it answers for has been synced before the answer is sent.

use std::{collections::HashMap, fs, ops::Range};

use mountbus_tests::{SESSIONS, binary, eventually, outside::on_path};
use serde_json::json;

use super::{
    APPROVALS, JOURNAL, RUNS, SERVE,
    scene::{Scene, at_a_card, with_tools},
    text,
    writes::{Write, at_rest, writes},
};

const TRACED: &str = "trace=/^(fsync|fdatasync|pwrite64|writev?|sendto|sendmsg|rename.*|open.*|mkdir.*)$";
const MARK: &str = "written-down";

/// The calls that succeeded, each with the lines on which it began and ended.
struct Trace {
    calls: Vec<(Range<usize>, String)>,
    home: String,
}

/// The start of a call's name, and what else its line holds.
type Pattern = (&'static str, Vec<String>);

impl Trace {
    fn read(log: &str, home: String) -> Self {
        let (mut calls, mut unfinished) = (Vec::new(), HashMap::new());
        for (number, line) in log.lines().enumerate() {
            let (thread, call) = line.split_once(' ').unwrap();
            if let Some(start) = call.trim().strip_suffix("<unfinished ...>") {
                unfinished.insert(thread, (number, start));
                continue;
            }
            let (began, start) = unfinished.remove(thread).unwrap_or((number, ""));
            if call.rsplit_once(" = ").is_some_and(|(_, result)| !result.starts_with(['-', '?'])) {
                calls.push((began..number, format!("{start}{}", call.trim())));
            }
        }
        Self { calls, home }
    }

    /// Whether these calls were made, each beginning after the last had ended, and all before the answer to `id`.
    fn has_before_answer(&self, id: &str, steps: &[Pattern]) -> bool {
        let is_answer =
            |call: &str| call.contains("<socket:") && call.contains(&format!(r#"\"id\":\"{id}\""#));
        let answered =
            self.calls.iter().filter(|(_, call)| is_answer(call)).map(|(lines, _)| lines.start).min();
        let next = |after: usize, (name, parts): &Pattern| {
            let fits = |call: &str| {
                call.contains('(')
                    && call.split('(').next().unwrap().contains(name)
                    && parts.iter().all(|part| call.contains(part))
            };
            self.calls
                .iter()
                .find(|(lines, call)| lines.start >= after && fits(call))
                .map(|(lines, _)| lines.end + 1)
        };
        steps.iter().try_fold(0, next).is_some_and(|end| end <= answered.expect("an answer"))
    }

    fn is_durable(&self, id: &str, file: &str, mark: &str) -> bool {
        let path = format!("{}/{file}", self.home);
        let folder: Pattern = ("sync", vec![format!("<{}>", path.rsplit_once('/').unwrap().0)]);
        let written = |name: String| [("write", vec![name.clone(), mark.into()]), ("sync", vec![name])];
        if file.ends_with(".json") || file.ends_with(".toml") {
            let [write, sync] = written(format!("<{}/.draft-", self.home));
            return self
                .has_before_answer(id, &[write, sync, ("rename", vec![format!("\"{path}\"")]), folder]);
        }
        self.has_before_answer(id, &written(format!("<{path}>")))
            && self.has_before_answer(id, &[("open", vec![format!("\"{path}\""), "O_CREAT".into()]), folder])
    }
}

#[tokio::test]
async fn every_answer_follows_the_sync_of_its_file_and_of_that_files_folder() {
    let Some(strace) = on_path("strace") else { return };
    let (scene, program) = (Scene::set().await, binary("mountbus"));
    // A home that mountbus must make itself.
    let parent = scene.folder.home().path().canonicalize().unwrap();
    let (home, log) = (parent.join("new"), parent.join("trace"));
    let [parent, home, log] = [parent, home, log].map(|path| path.to_str().unwrap().to_owned());
    let options = [
        "-D",
        "-f",
        "-q",
        "-y",
        "-s",
        "8192",
        "-e",
        TRACED,
        "-o",
        &log,
        program.to_str().unwrap(),
        "--home",
        &home,
    ];
    let mut process = scene.folder.spawn_other(&strace, &[&options[..], &SERVE].concat());
    process.until_stderr("Serving").await;
    scene.folder.write("new/config.toml", scene.settings());
    let link = mountbus_tests::Link::socket(&mountbus::Home::at(&home).announcement().unwrap()).await;
    eventually("the till", async || {
        link.ask("system.config", "get", json!({"key": "mcp"})).await != json!({})
    })
    .await;
    eventually("its mount", async || {
        super::attempt(&link, "mcp.till", "$ping", json!(null)).await.unwrap().is_ok()
    })
    .await;
    let link = with_tools(link).await;

    let call = async |id: &str, to: &str, op: &str, payload| {
        let mut exchange = link.send_as(id, to, op, payload).await;
        let first = exchange.next().await.unwrap().clone();
        assert_ne!(first["op"], "$error", "{first}");
        first["payload"].clone()
    };
    let (mut promised, mut answers) = (Vec::new(), HashMap::new());
    for Write { file, to, op, payload } in writes(&scene.provider, MARK) {
        answers.insert(file, call(file, to, op, payload).await);
        promised.push((file, file, if file == "browsers.json" { "cookieName" } else { MARK }));
    }
    at_rest(&link).await;
    let (mut turn, always) = at_a_card(&link, "pay 1").await;
    call("card", APPROVALS, "answer", always).await;
    promised.extend([JOURNAL, "audit.jsonl"].map(|file| ("card", file, r#"\"always\""#)));
    promised.push(("card", "grants.json", "mcp.till"));
    turn.outcome().await;
    let gate = format!("{}.1", text(&answers["runs"]["runId"]));
    call("gate", RUNS, "decide", json!({"gateId": gate, "approve": false})).await;
    call("delete", SESSIONS, "delete", json!({"sessionId": turn.session()})).await;
    promised.extend([("gate", "runs", "rejected"), ("delete", JOURNAL, "\"                ")]);

    let pid = process.pid();
    process.kill().await;
    let has_ended =
        |log: &str| log.lines().any(|line| line.starts_with(&format!("{pid} ")) && line.contains("+++"));
    eventually("the trace to end", async || has_ended(&fs::read_to_string(&log).unwrap())).await;
    let trace = Trace::read(&fs::read_to_string(&log).unwrap(), home.clone());
    for (id, file, mark) in promised {
        assert!(trace.is_durable(id, file, mark), "{id} was answered before {file} was on disk");
    }
    for (made, within) in [(&home, &parent), (&format!("{home}/store"), &home)] {
        let steps = [("mkdir", vec![format!("\"{made}\"")]), ("sync", vec![format!("<{within}>")])];
        assert!(trace.has_before_answer(JOURNAL, &steps), "{made} was not on disk");
    }
    // The check can fail: this file is not synced, and this decision came after that answer.
    assert!(
        !trace.is_durable("card", "usage.jsonl", "mock/small")
            && !trace.is_durable("card", "runs", "rejected")
    );
}
