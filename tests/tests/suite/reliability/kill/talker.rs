//! A client that prompts, answers cards, and forks and deletes its sessions.

use fastrand::Rng;
use mountbus::Code;
use mountbus_tests::{AGENTS, Outcome, SESSIONS};
use serde_json::{Value, json};

use super::{Promised, Round};
use crate::reliability::{APPROVALS, attempt, list, scene::reply_to, text};

const MAX_OPEN: usize = 3;
const MAX_TURNS: usize = 5;

pub struct Talker {
    /// No other talker calls it, so its grant is this one's to know.
    tool: &'static str,
    random: Rng,
    prompts: usize,
    open: Vec<Session>,
    /// They are checked again only at the end.
    archive: Vec<Session>,
    /// The prompts of the sessions that are gone.
    pub deleted: Vec<String>,
    deleting: Option<Session>,
    /// It is sent again after a kill, whether or not it was answered.
    latest: Option<Frame>,
    is_granted: Promised<bool>,
}

#[derive(Clone, Debug)]
struct Session {
    id: String,
    turns: Vec<Turn>,
}

#[derive(Clone, Debug, Default)]
struct Turn {
    prompt: String,
    /// Empty unless its `done` was seen.
    seen: Outcome,
    decision: Option<&'static str>,
    was_paid: bool,
}

#[derive(Clone)]
struct Frame {
    id: String,
    payload: Value,
    ack: Option<Value>,
}

impl Talker {
    pub fn new(tool: &'static str, random: Rng) -> Self {
        let (open, archive, deleted, is_granted) = Default::default();
        Self { tool, random, prompts: 0, open, archive, deleted, deleting: None, latest: None, is_granted }
    }

    /// Until the server is killed.
    pub async fn work(&mut self, round: &Round<'_>) -> Option<()> {
        if self.latest.is_some() {
            self.send(round).await?;
            round.tally.count("resent prompts");
        }
        loop {
            self.latest = None;
            let place = self.random.usize(..=self.open.len());
            match (self.open.get(place), self.random.u8(..8)) {
                (Some(session), choice) if self.open.len() > MAX_OPEN || session.turns.len() >= MAX_TURNS => {
                    let session = self.open.swap_remove(place);
                    if choice < 3 { self.archive.push(session) } else { self.delete(round, session).await? }
                }
                (Some(session), 0) => {
                    let fork = round.ask(SESSIONS, "fork", json!({"sessionId": session.id})).await?;
                    self.open.push(Session { id: text(&fork["sessionId"]).into(), ..session.clone() });
                    round.tally.count("forks");
                }
                (_, 1) if self.is_granted.acknowledged => {
                    let grant = self.grant(round).await?.expect("the grant");
                    self.is_granted.change(false, round.ask(APPROVALS, "revoke", grant)).await?;
                    round.tally.count("revocations");
                }
                (session, choice) => {
                    self.prompts += 1;
                    let id = format!("{}-{}", self.tool, self.prompts);
                    let prompt = format!("{} #{id}#", if choice % 2 == 0 { self.tool } else { "say" });
                    let payload = json!({"text": prompt, "sessionId": session.map(|session| &session.id)});
                    self.latest = Some(Frame { id, payload, ack: None });
                    self.send(round).await?;
                }
            }
        }
    }

    async fn delete(&mut self, round: &Round<'_>, session: Session) -> Option<()> {
        let named = json!({"sessionId": self.deleting.insert(session).id});
        round.ask(SESSIONS, "delete", named).await?;
        self.note_deleted();
        round.tally.count("deletions");
        Some(())
    }

    fn note_deleted(&mut self) {
        self.deleted.extend(
            self.deleting.take().into_iter().flat_map(|session| session.turns).map(|turn| turn.prompt),
        );
    }

    /// Sends the latest frame, and follows its turn to the end.
    async fn send(&mut self, round: &Round<'_>) -> Option<()> {
        let Frame { id, payload, ack: earlier } = self.latest.clone().unwrap();
        let mut exchange = round.link.send_as(&id, AGENTS, "$prompt", payload.clone()).await;
        let first = exchange.next().await?.clone();
        assert!(
            first["op"] == "$ack" && earlier.as_ref().is_none_or(|ack| *ack == first["payload"]),
            "{first}, after {earlier:?}"
        );
        self.latest.as_mut().unwrap().ack = Some(first["payload"].clone());
        let place =
            self.open.iter().position(|session| session.id == exchange.session()).unwrap_or_else(|| {
                self.open.push(Session { id: exchange.session(), turns: Vec::new() });
                self.open.len() - 1
            });
        let turns = &mut self.open[place].turns;
        if earlier.is_none() {
            turns.push(Turn { prompt: text(&payload["text"]).into(), ..Turn::default() });
            round.tally.count("prompts");
        }
        let turn = turns.last_mut().unwrap();
        loop {
            let activity = exchange.next().await?["payload"].clone();
            match text(&activity["kind"]) {
                "approval" => {
                    let decision = ["once", "once", "deny", "always"][self.random.usize(..4)];
                    self.is_granted.asked = (decision == "always").then_some(true);
                    let answer = json!({"approvalId": activity["approvalId"], "decision": decision});
                    match attempt(&round.link, APPROVALS, "answer", answer).await? {
                        Ok(_) => {
                            assert_eq!(turn.decision.replace(decision), None, "a card was settled twice");
                            self.is_granted.acknowledged |= decision == "always";
                            round.tally.count("decisions");
                        }
                        // A frame that is sent again is shown its old card too.
                        Err(error) => assert!(error.code == Code::NoSuchCard && earlier.is_some(), "{error}"),
                    }
                    self.is_granted.asked = None;
                }
                "tool_result" => turn.was_paid = activity["error"].is_null(),
                "done" => break,
                _ => {}
            }
        }
        let seen = exchange.so_far();
        assert!(["complete", "interrupted"].contains(&&*seen.reason), "{seen:?}");
        assert!(
            turn.seen.reason.is_empty() || (&turn.seen.text, &turn.seen.reason) == (&seen.text, &seen.reason),
            "{turn:?} became {seen:?}"
        );
        if seen.reason == "interrupted" {
            round.tally.count("interrupted turns");
        }
        turn.seen = seen;
        Some(())
    }

    async fn grant(&self, round: &Round<'_>) -> Option<Option<Value>> {
        let all = round.ask(APPROVALS, "grants", Value::Null).await?;
        Some(list(&all["grants"]).iter().find(|grant| grant["op"] == self.tool).cloned())
    }

    pub async fn check(&mut self, round: &Round<'_>) {
        let is_granted = self.grant(round).await.unwrap().is_some();
        self.is_granted.check(is_granted);
        // A deletion that was cut short has happened whole, or not at all.
        if let Some(session) = &self.deleting {
            match attempt(&round.link, SESSIONS, "read", json!({"sessionId": session.id})).await.unwrap() {
                Ok(_) => self.open.extend(self.deleting.take()),
                Err(error) => assert_eq!(error.code, Code::NoSuchSession, "{error}"),
            }
            self.note_deleted();
        }
        let unanswered = self.latest.as_ref().filter(|frame| frame.ack.is_none());
        for session in &self.open {
            session.check(round, unanswered.map(|frame| &frame.payload["text"])).await;
        }
    }

    pub async fn check_archive(&self, round: &Round<'_>) {
        for session in &self.archive {
            session.check(round, None).await;
        }
    }
}

impl Session {
    async fn check(&self, round: &Round<'_>, unanswered: Option<&Value>) {
        let transcript = round.link.transcript(&self.id).await;
        let mut stored: Vec<_> = list(&transcript["messages"]).chunks(2).collect();
        stored.pop_if(|last| Some(&last[0]["text"]) == unanswered);
        assert_eq!(stored.len(), self.turns.len(), "{self:#?} is stored as {transcript:#}");
        for (turn, stored) in self.turns.iter().zip(stored) {
            let (reply, times_paid) = (&stored[1], round.till.times_paid(&turn.prompt));
            let decision = list(&reply["activity"]).iter().find(|activity| activity["kind"] == "decision");
            let decision = decision.map(|decision| text(&decision["decision"]));
            let is_as_promised = stored[0]["text"] == turn.prompt
                && reply_to(&turn.prompt).starts_with(text(&reply["text"]))
                && (turn.seen.reason.is_empty()
                    || reply["text"] == turn.seen.text && reply["done"]["reason"] == turn.seen.reason)
                && (turn.decision.is_none() || turn.decision == decision)
                && times_paid >= usize::from(turn.was_paid)
                && times_paid <= usize::from(decision != Some("deny"));
            assert!(is_as_promised, "{turn:#?} was paid {times_paid} times, and is stored as {stored:#?}");
        }
    }
}
