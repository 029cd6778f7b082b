//! `system.tokens`: tokens for other users and programs. Each is stored only as a hash.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use futures::StreamExt;
use mountbus_actors::{STOP_ALL_OF, Table, now};
use mountbus_protocol::{
    Answer, UserId,
    access::{self, CANCEL_TURNS, CreatedToken, MOUNT, NewToken, RevokeToken, Token},
    agents, runs,
};
use mountbus_runtime::{Bus, Call, Caller, Code, Error, Result, actor};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{
    browsers::{Hash, hash, new_secret, refuse_page},
    new_id,
};

const MAX_TOKENS: usize = 10_000;
const MAX_PATTERNS: usize = 256;
const MAX_USER_BYTES: usize = 128;

/// Who a token or a browser is, for as long as it is that.
#[derive(Clone)]
pub struct Pass {
    pub caller: Caller,
    /// Cancelled when it is revoked or signed out.
    pub revoked: CancellationToken,
    /// Of its token, unless it is the owner's.
    pub token_hash: Option<Hash>,
}

#[derive(Default)]
pub struct Issued(Mutex<HashMap<Hash, (Token, CancellationToken)>>);

#[derive(Serialize, Deserialize)]
struct Stored {
    hash: Hash,
    token: Token,
}

impl Pass {
    pub fn owner() -> Self {
        Self { caller: Caller::default(), revoked: CancellationToken::new(), token_hash: None }
    }
}

impl Issued {
    pub fn recognise(&self, token_hash: &Hash) -> Option<Pass> {
        let (token, revoked) = self.0.lock().get(token_hash)?.clone();
        let caller = Caller {
            token_id: Some(token.token_id.into()),
            ..Caller::user(&token.user.0).limited_to(token.rights)
        };
        Some(Pass { caller, revoked, token_hash: Some(*token_hash) })
    }

    fn add(&self, Stored { hash, token }: Stored) {
        self.0.lock().entry(hash).or_insert((token, CancellationToken::new()));
    }
}

struct Tokens {
    issued: Arc<Issued>,
    table: Table<Stored>,
}

pub async fn mount(bus: &Bus, issued: Arc<Issued>, file: Option<PathBuf>) -> Result<()> {
    let factory = move |_| {
        let (issued, file) = (issued.clone(), file.clone());
        async move {
            let (table, stored) = Table::open(file).await?;
            stored.into_iter().for_each(|(_, token)| issued.add(token));
            Ok(Tokens { issued, table })
        }
    };
    bus.mount_with(MOUNT, factory).system().await
}

/// The tokens that the owner has given out.
#[actor]
impl Tokens {
    /// Makes a token for a user. The reply is the only place that it is shown.
    #[op(dangerous, people_only, admin)]
    async fn create(&mut self, NewToken { user, rights }: NewToken, call: &Call) -> Result<CreatedToken> {
        refuse_page(call)?;
        if rights.mounts.len() + rights.may_mount.len() > MAX_PATTERNS {
            return Err(Error::new(
                Code::TooLarge,
                format_args!("a token has at most {MAX_PATTERNS} patterns"),
            ));
        }
        if self.issued.0.lock().len() >= MAX_TOKENS {
            return Err(Error::new(
                Code::TooLarge,
                format_args!("there are {MAX_TOKENS} tokens; revoke one"),
            ));
        }
        let (key, secret) = (Uuid::new_v4(), format!("mountbus_{}", new_secret()));
        let about = Token { token_id: key.to_string(), user: user_named(&user)?, rights, created_at: now() };
        let stored = Stored { hash: hash(&secret), token: about.clone() };
        self.table.put(key, &stored).await?;
        self.issued.add(stored);
        Ok(CreatedToken { token: secret, about })
    }

    /// Every token, the oldest first, without its secret.
    #[op(read, admin)]
    fn list(&self) -> access::Tokens {
        let mut tokens: Vec<_> = self.issued.0.lock().values().map(|(token, _)| token.clone()).collect();
        tokens.sort_by(|a, b| (a.created_at, &a.token_id).cmp(&(b.created_at, &b.token_id)));
        access::Tokens { tokens }
    }

    /// Ends a token, with its open links, its turns, its runs and the browsers that it has signed in.
    #[op(dangerous, people_only, admin)]
    async fn revoke(&mut self, RevokeToken { token_id }: RevokeToken, call: &Call) -> Result<Token> {
        let id = token_id.trim().to_lowercase();
        let found =
            self.issued.0.lock().iter().find(|(_, (token, _))| token.token_id == id).map(|(hash, _)| *hash);
        let (Some(hash), Ok(key)) = (found, id.parse()) else {
            // It may be the secret itself, so it is not repeated.
            return Err(Error::new(
                Code::BadPayload,
                "no token has that id; `mountbus token list` shows them",
            ));
        };
        self.table.remove(key).await?;
        let (token, revoked) = self.issued.0.lock().remove(&hash).expect("this op runs alone");
        revoked.cancel();
        // Before the runs, since a turn can start one.
        cancel_turns(call.bus(), &token.token_id).await;
        // Runs belong to every token that has their user and their rights.
        let is_alike = |other: &Token| other.user == token.user && other.rights == token.rights;
        let was_last = !self.issued.0.lock().values().any(|(other, _)| is_alike(other));
        let holder = Caller::user(&token.user.0).limited_to(token.rights.clone());
        if was_last && let Err(error) = call.bus().ask(runs::MOUNT, STOP_ALL_OF, holder).await {
            tracing::warn!(%error, "a revoked token's runs go on");
        }
        Ok(token)
    }
}

/// It goes as a frame, because the token may have prompted a session on another node.
async fn cancel_turns(bus: &Bus, token_id: &str) {
    let payload = RevokeToken { token_id: token_id.into() };
    let frame = json!({"id": new_id(), "to": agents::MOUNT, "op": CANCEL_TURNS.name, "payload": payload});
    if let Some(Answer::Error(error)) = bus.receive(frame.to_string().as_bytes()).parsed().next().await {
        tracing::warn!(%error, "a revoked token's turns go on");
    }
}

/// In one letter case, so that `Ann` and `ann` are not two people.
pub fn user_named(typed: &str) -> Result<UserId> {
    let name = typed.trim().to_lowercase();
    if name.is_empty() || name.len() > MAX_USER_BYTES || name.contains(char::is_control) {
        let message = format_args!("a user's name is one line of 1 to {MAX_USER_BYTES} bytes");
        return Err(Error::new(Code::BadPayload, message));
    }
    Ok(UserId(name.into()))
}
