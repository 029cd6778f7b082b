//! Any order of prompt, cancel, approve, disconnect, resume and restart keeps the invariants. `ORDER_SEEDS` is how many
//! orders are tried, from `ORDER_SEED` on.

use std::time::Duration;

use fastrand::Rng;
use mountbus::{App, Code};
use mountbus_tests::{AGENTS, Exchange, Link, Outcome, column};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{
    APPROVALS, attempt, list,
    scene::{Scene, reply_to, with_tools},
    text, variable,
};

const STEPS: usize = 60;

/// An acknowledged prompt, and all that its client has been sent, over however many connections.
struct Turn {
    id: String,
    payload: Value,
    ack: Value,
    watching: Option<Exchange>,
    frames: Vec<Value>,
    /// Whether the call was allowed, once a card has been answered.
    decision: Option<bool>,
}

impl Turn {
    fn prompt(&self) -> &str {
        text(&self.payload["text"])
    }

    fn has_ended(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame["payload"]["kind"] == "done")
    }

    async fn read(&mut self) {
        let Some(exchange) = &mut self.watching else { return };
        match exchange.next().await {
            Some(frame) => {
                assert_eq!(frame["seq"], self.frames.len() + 1, "{frame} came after {:#?}", self.frames);
                self.frames.push(frame.clone());
            }
            None => {
                assert!(self.has_ended(), "no `done` after {:#?}", self.frames);
                self.watching = None;
            }
        }
    }

    async fn resume(&mut self, link: &Link) {
        if !self.has_ended() {
            let resume = json!({"turnId": self.ack["turnId"], "after": self.frames.len()});
            self.watching = Some(link.send(AGENTS, "$resume", resume).await.acknowledged().await);
        }
    }

    async fn read_to_the_end(&mut self) {
        while self.watching.is_some() {
            self.read().await;
        }
    }
}

struct Play<'a> {
    scene: &'a Scene,
    link: Link,
    random: Rng,
    sessions: [Value; 2],
    turns: Vec<Turn>,
}

async fn start(scene: &Scene) -> (App, Link) {
    let settings = "picker = { keychain = false, find_ollama = false }";
    let app = App::builder().home(scene.folder.home()).settings(settings).start().await.unwrap();
    let link = with_tools(Link::direct(app.bus())).await;
    (app, link)
}

impl Play<'_> {
    async fn prompt(&mut self, id: String) {
        let (place, kind) = (self.random.usize(..2), ["say", "pay", "pay", "hang"][self.random.usize(..4)]);
        let payload = json!({"text": format!("{kind} {id}"), "sessionId": self.sessions[place]});
        let mut exchange = self.link.send_as(&id, AGENTS, "$prompt", payload.clone()).await;
        let first = exchange.next().await.unwrap().clone();
        if first["op"] == "$error" {
            return assert_eq!(first["payload"]["code"], "busy", "{first}");
        }
        let ack = first["payload"].clone();
        self.sessions[place] = ack["sessionId"].clone();
        self.turns.push(Turn {
            id,
            payload,
            ack,
            watching: Some(exchange),
            frames: Vec::new(),
            decision: None,
        });
    }

    /// Two clients answer each card at once, one each way.
    async fn answer(&mut self) {
        for card in list(&self.link.ask(APPROVALS, "waiting", Value::Null).await["cards"]) {
            let choices = if self.random.u8(..4) > 0 { ["once", "deny"] } else { ["deny", "once"] };
            let answer = |decision| {
                attempt(
                    &self.link,
                    APPROVALS,
                    "answer",
                    json!({"approvalId": card["approvalId"], "decision": decision}),
                )
            };
            let turn = self.turns.iter_mut().find(|turn| turn.ack["turnId"] == card["turnId"]).unwrap();
            for (decision, answered) in
                choices.into_iter().zip(futures::future::join_all(choices.map(answer)).await)
            {
                match answered.unwrap() {
                    Ok(_) => assert_eq!(
                        turn.decision.replace(decision == "once"),
                        None,
                        "a card was settled twice"
                    ),
                    Err(error) => assert_eq!(error.code, Code::NoSuchCard, "{error}"),
                }
            }
        }
    }

    async fn meddle(&mut self) {
        let Some(place) = self.random.choice(self.turns.len().saturating_sub(3)..self.turns.len()) else {
            return;
        };
        let turn = &mut self.turns[place];
        match self.random.u8(..8) {
            0 | 1 => _ = self.link.ask(AGENTS, "$cancel", json!({"turnId": turn.ack["turnId"]})).await,
            2 => turn.watching = None,
            3 => turn.resume(&self.link).await,
            4 => {
                let again = self.link.send_as(&turn.id, AGENTS, "$prompt", turn.payload.clone()).await;
                assert_eq!(
                    again.acknowledged().await.frames[0]["payload"],
                    turn.ack,
                    "a resent prompt ran again"
                );
            }
            _ => {
                for _ in 0..self.random.usize(1..8) {
                    _ = timeout(Duration::from_millis(5), turn.read()).await;
                }
            }
        }
    }

    async fn restart(&mut self, app: App) -> App {
        futures::future::join(
            app.shutdown(),
            futures::future::join_all(self.turns.iter_mut().map(Turn::read_to_the_end)),
        )
        .await;
        // These watchers were only let go: a turn that waits on a card goes on, and a slow reader has more to read.
        let is_let_go =
            |done: &Value| done["reason"] == "interrupted" || done["error"]["code"] == "unavailable";
        for turn in &mut self.turns {
            turn.frames.pop_if(|last| is_let_go(&last["payload"]));
        }
        let (app, link) = start(self.scene).await;
        self.link = link;
        app
    }

    async fn check(mut self) {
        for turn in &mut self.turns {
            self.link.ask(AGENTS, "$cancel", json!({"turnId": turn.ack["turnId"]})).await;
            turn.resume(&self.link).await;
            turn.read_to_the_end().await;
        }
        for session in self.sessions.iter().filter(|session| !session.is_null()) {
            // The provider is as strict as the hosted ones, so this fails if the history is not valid.
            assert_eq!(
                self.link.follow_up(text(session), "last").await,
                Outcome::complete(&reply_to("last"))
            );
            let transcript = self.link.transcript(text(session)).await;
            let turns: Vec<_> = self.turns.iter().filter(|turn| turn.ack["sessionId"] == *session).collect();
            let stored: Vec<_> = list(&transcript["messages"]).chunks(2).collect();
            assert_eq!(stored.len(), turns.len() + 1, "{transcript:#}");
            for (turn, stored) in turns.into_iter().zip(stored) {
                let (seen, reply) = (Outcome::of(&turn.frames), &stored[1]);
                assert_eq!(
                    json!([stored[0]["text"], reply["text"], reply["done"]["reason"], seen.error]),
                    json!([turn.prompt(), seen.text, seen.reason, null])
                );
                assert!(reply_to(turn.prompt()).starts_with(&seen.text), "{seen:?}");
                let kinds = column(&column(&json!(turn.frames), "payload"), "kind");
                let count = |kind: &str| list(&kinds).iter().filter(|other| *other == kind).count();
                assert_eq!(
                    [count("done"), count("tool_call"), count("approval")],
                    [1, count("tool_result"), count("decision")],
                    "{kinds}"
                );
                let (times_paid, may_pay) =
                    (self.scene.till.times_paid(turn.prompt()), usize::from(turn.decision == Some(true)));
                assert!(
                    times_paid == may_pay || times_paid == 0 && seen.reason != "complete",
                    "{kinds} paid {times_paid} times"
                );
            }
        }
        let mut system_prompts: Vec<_> =
            self.scene.provider.requests().iter().map(|request| request.system_prompt()).collect();
        system_prompts.dedup();
        assert_eq!(system_prompts.len(), 1, "{system_prompts:#?}");
    }
}

#[tokio::test]
async fn any_order_of_prompt_cancel_approve_disconnect_resume_and_restart_keeps_the_invariants() {
    let (first, mut effects) = (variable("ORDER_SEED").unwrap_or(0), 0);
    for seed in first..first + variable::<u64>("ORDER_SEEDS").unwrap_or(12) {
        println!("seed {seed}");
        let scene = Scene::set().await;
        let (mut app, link) = start(&scene).await;
        let mut play = Play {
            scene: &scene,
            link,
            random: Rng::with_seed(seed),
            sessions: Default::default(),
            turns: Vec::new(),
        };
        play.prompt("first".into()).await;
        for step in 0..STEPS {
            match play.random.u8(..20) {
                0 => app = play.restart(app).await,
                1..6 => play.prompt(format!("step-{step}")).await,
                6..10 => play.answer().await,
                _ => play.meddle().await,
            }
        }
        play.check().await;
        effects += scene.till.assert_none_paid_twice();
        app.shutdown().await;
    }
    assert!(effects > 0, "no card was ever approved");
}
