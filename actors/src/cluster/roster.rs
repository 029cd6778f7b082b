//! The nodes that are known to hold sessions, kept in a file, so that one that is down is missed even after a restart.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

use mountbus_runtime::{
    Code, Error, Result,
    nats::{Member, Node},
};
use parking_lot::Mutex;

use crate::{off_thread, read_or_set_aside, write_durably};

pub struct Roster {
    path: Option<PathBuf>,
    known: Mutex<BTreeSet<String>>,
    writing: tokio::sync::Mutex<()>,
}

/// The other nodes that share their sessions and are up.
pub fn up(node: &Node) -> Vec<Member> {
    node.members().borrow().values().filter(|member| member.shares).cloned().collect()
}

impl Roster {
    pub fn load(path: Option<PathBuf>) -> Self {
        let names = |text: &str| Some(text.split_whitespace().map(String::from).collect());
        let known = path.as_ref().and_then(|path| read_or_set_aside(path, names));
        Self { path, known: Mutex::new(known.unwrap_or_default()), writing: <_>::default() }
    }

    pub fn down(&self, node: &Node) -> Vec<String> {
        let members = node.members();
        let members = members.borrow();
        let is_up = |name: &str| name == node.name() || members.values().any(|member| member.name == name);
        self.known.lock().iter().filter(|name| !is_up(name)).cloned().collect()
    }

    pub async fn follow(self: Arc<Self>, node: Node) {
        let mut members = node.members();
        members.mark_changed();
        while members.changed().await.is_ok() {
            let added =
                up(&node).into_iter().filter(|member| self.known.lock().insert(member.name.clone())).count();
            if added > 0
                && let Err(error) = self.save().await
            {
                tracing::warn!("{error}");
            }
        }
    }

    pub async fn forget(&self, node: &Node, name: &str) -> Result<()> {
        if !self.down(node).iter().any(|down| down == name) {
            return Err(Error::new(Code::BadPayload, format_args!("no node \"{name:.80}\" is down")));
        }
        self.known.lock().remove(name);
        self.save().await
    }

    async fn save(&self) -> Result<()> {
        let Some(path) = self.path.clone() else { return Ok(()) };
        let _in_turn = self.writing.lock().await;
        let text: String = self.known.lock().iter().map(|name| format!("{name}\n")).collect();
        off_thread(move || {
            write_durably(&path, &text).map_err(|cause| {
                Error::new(Code::Storage, format_args!("cannot write {}: {cause}", path.display()))
            })
        })
        .await
    }
}
