mod greeting;

use std::{cell::RefCell, collections::HashMap, path::Path, rc::Rc, time::Duration};

use mountbus_protocol::{
    Effect, SessionId, UserId,
    identity::{Greet, Greeted, Identity, MOUNT, Preset, Presets, SET, Stage, Standing},
};
use mountbus_runtime::{Bus, Call, Code, Error, Result, Scope, actor};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;
use uuid::Uuid;

use crate::{store::Digest, table::Table};

const MAX_NAME_CHARS: usize = 60;
const MAX_EXPERTISE_CHARS: usize = 300;

/// Every turn reads it, so no op may take `&mut self`: that would queue the turns behind a greeting's model.
///
/// An identity shapes all of its user's chats, so the ops that change one are not `personal`.
struct Identities {
    scope: Scope,
    table: Table<Row>,
    rows: RefCell<HashMap<UserId, Row>>,
    changing: Mutex<()>,
    greeting: RefCell<HashMap<UserId, Rc<Mutex<()>>>>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Row {
    user: UserId,
    standing: Standing,
    /// The session that the greeting opens. It is named beforehand, and the store opens a session only once, so a
    /// crash between the greeting and its flag cannot give two.
    welcome: SessionId,
}

pub async fn mount(bus: &Bus, home: Option<&Path>) -> Result<()> {
    let path = home.map(|home| home.join("identities"));
    let factory = move |scope| {
        let path = path.clone();
        async move {
            let (table, rows) = Table::<Row>::open(path).await?;
            let rows = RefCell::new(rows.into_iter().map(|(_, row)| (row.user.clone(), row)).collect());
            Ok(Identities { scope, table, rows, changing: Mutex::default(), greeting: RefCell::default() })
        }
    };
    bus.mount_with(MOUNT, factory).system().stuck_after(Duration::from_secs(120)).await
}

/// Who you and your default agent are, and how far you have come with the first run.
#[actor]
impl Identities {
    /// The identity, and the stage of the first run.
    #[op(read, personal)]
    fn get(&self, call: &Call) -> Standing {
        let mut standing =
            self.rows.borrow().get(&call.caller().user).map(|row| row.standing.clone()).unwrap_or_default();
        // No client should offer a step that its token cannot take.
        if standing.stage == Stage::New && !call.caller().may(self.scope.mount(), SET.name, Effect::Write) {
            standing.stage = Stage::Skipped;
        }
        standing
    }

    /// The personality presets, with their traits.
    #[op(read, personal)]
    fn presets(&self) -> Presets {
        Presets { presets: Preset::ALL.map(Preset::personality).into() }
    }

    /// Replaces the identity. It applies from the next turn. The first time, it makes the greeting due.
    #[op(write, people_only)]
    async fn set(&self, identity: Identity, call: &Call) -> Result<Standing> {
        let identity = Some(Identity {
            agent_name: line("agentName", &identity.agent_name, MAX_NAME_CHARS)?,
            user_name: line("userName", &identity.user_name, MAX_NAME_CHARS)?,
            expertise: line("expertise", &identity.expertise, MAX_EXPERTISE_CHARS)?,
            ..identity
        });
        self.change(call, |Row { standing, .. }| {
            let stage = if standing.stage == Stage::Greeted { Stage::Greeted } else { Stage::Introduced };
            *standing = Standing { stage, identity };
        })
        .await
    }

    /// Passes over the first-run step, and so over the greeting.
    #[op(write, open, people_only)]
    async fn skip(&self, call: &Call) -> Result<Standing> {
        self.change(call, |Row { standing, .. }| {
            if standing.stage == Stage::New {
                standing.stage = Stage::Skipped;
            }
        })
        .await
    }

    /// Clears the identity and the record of the greeting, so that the first run comes again.
    #[op(write, people_only)]
    async fn reset(&self, call: &Call) -> Result<Standing> {
        self.change(call, |row| *row = Row::new(&row.user)).await
    }

    /// A client calls it when it opens a chat. If the greeting is due, the model writes it, in a new session.
    #[op(write, personal, people_only, deadline_secs = 120)]
    async fn greet(&self, greet: Greet, call: &Call) -> Result<Greeted> {
        let user = &call.caller().user;
        let due = || {
            let rows = self.rows.borrow();
            rows.get(user)
                .filter(|row| row.standing.stage == Stage::Introduced)
                .map(|row| row.welcome.clone())
        };
        let Some(welcome) = due() else { return Ok(Greeted::default()) };
        // Clients that race are all given the one session.
        let lock = self.greeting.borrow_mut().entry(user.clone()).or_default().clone();
        let _alone = lock.lock().await;
        if due().as_ref() == Some(&welcome) {
            greeting::store(&welcome, greet, call).await?;
            self.change(call, |row| {
                // The first run may have been reset meanwhile.
                if row.welcome == welcome {
                    row.standing.stage = Stage::Greeted;
                }
            })
            .await?;
        }
        let is_greeted = self.get(call).stage == Stage::Greeted;
        Ok(Greeted { session_id: is_greeted.then_some(welcome) })
    }

    #[snapshot]
    fn overview(&self, call: &Call) -> Standing {
        self.get(call)
    }

    async fn change(&self, call: &Call, change: impl FnOnce(&mut Row)) -> Result<Standing> {
        let (user, _alone) = (&call.caller().user, self.changing.lock().await);
        let mut row = self.rows.borrow().get(user).cloned().unwrap_or_else(|| Row::new(user));
        change(&mut row);
        self.table.put(Digest::of(user).0, &row).await?;
        self.rows.borrow_mut().insert(user.clone(), row.clone());
        self.scope.publish_to(user, row.standing.clone());
        Ok(row.standing)
    }
}

impl Row {
    fn new(user: &UserId) -> Self {
        Self { user: user.clone(), standing: Standing::default(), welcome: Uuid::now_v7().into() }
    }
}

fn line(field: &str, typed: &str, max_chars: usize) -> Result<String> {
    let line = typed.trim();
    if line.chars().nth(max_chars).is_some() || line.contains(char::is_control) {
        let message = format!("`{field}` is one line of at most {max_chars} characters");
        return Err(Error::new(Code::BadPayload, message));
    }
    Ok(line.into())
}
