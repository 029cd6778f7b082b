//! Every user's projects, in memory and on disk. Memory changes only once the disk has.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
};

use mountbus_protocol::{
    UserId,
    projects::{Project, Projects, folded},
};
use mountbus_runtime::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use crate::{store::Digest, table::Table};

const MAX_PROJECTS: usize = 1000;

pub struct Shelf {
    table: Table<(UserId, Row)>,
    users: HashMap<UserId, Own>,
}

#[derive(Default)]
struct Own {
    /// By their folded names.
    projects: BTreeMap<String, Project>,
    current: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Row {
    Project(Project),
    Current(Option<String>),
}

impl Shelf {
    pub async fn open(path: Option<PathBuf>) -> Result<Self> {
        let (table, rows) = Table::open(path).await?;
        let mut shelf = Self { table, users: HashMap::new() };
        rows.into_iter().for_each(|(_, row)| shelf.apply(row));
        Ok(shelf)
    }

    pub fn list(&self, user: &UserId) -> Projects {
        let list = |own: &Own| Projects {
            projects: own.projects.values().cloned().collect(),
            current: own.current.clone(),
        };
        self.users.get(user).map(list).unwrap_or_default()
    }

    pub fn find(&self, user: &UserId, name: &str) -> Option<&Project> {
        self.users.get(user)?.projects.get(&folded(name))
    }

    pub async fn put(&mut self, user: &UserId, project: Project) -> Result<()> {
        let is_full = self.users.get(user).is_some_and(|own| own.projects.len() >= MAX_PROJECTS);
        if is_full && self.find(user, &project.name).is_none() {
            let message = format!("you have {MAX_PROJECTS} projects, which is the limit; use one of those");
            return Err(Error::new(Code::TooLarge, message));
        }
        self.write(Digest::of(&(user, folded(&project.name))), (user.clone(), Row::Project(project))).await
    }

    pub async fn switch(&mut self, user: &UserId, name: Option<String>) -> Result<()> {
        self.write(Digest::of(user), (user.clone(), Row::Current(name))).await
    }

    async fn write(&mut self, key: Digest, row: (UserId, Row)) -> Result<()> {
        self.table.put(key.0, &row).await?;
        self.apply(row);
        Ok(())
    }

    fn apply(&mut self, (user, row): (UserId, Row)) {
        let own = self.users.entry(user).or_default();
        match row {
            Row::Project(project) => _ = own.projects.insert(folded(&project.name), project),
            Row::Current(name) => own.current = name,
        }
    }
}
