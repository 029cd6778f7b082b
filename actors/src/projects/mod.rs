mod shelf;

use std::path::Path;

use mountbus_protocol::{
    Effect, Op, UserId,
    projects::{self, Archive, Bind, Change, INSTRUCT, Instructed, MOUNT, Named, Pause, Project, Switch},
    sessions::{self, Session},
};
use mountbus_runtime::{Bus, Call, Caller, Code, Error, Result, Scope, actor};

use self::shelf::Shelf;
use crate::{session_state::ops::BIND, store::now};

/// The caller's project of that name, if there is one.
pub const FIND: Op<String, Option<Project>> = Op::new("find");
/// The caller's project of that name, which is created if need be.
pub const ENSURE: Op<String, Project> = Op::new("ensure");

const MAX_NAME_BYTES: usize = 255;
const MAX_INSTRUCTIONS_BYTES: usize = 32 << 10;

/// A project bears on chats and runs that a narrow token does not reach, so the ops that change one are not `personal`.
struct Projects {
    scope: Scope,
    shelf: Shelf,
}

pub async fn mount(bus: &Bus, home: Option<&Path>) -> Result<()> {
    let path = home.map(|home| home.join("projects"));
    let factory = move |scope| {
        let path = path.clone();
        async move { Ok(Projects { scope, shelf: Shelf::open(path).await? }) }
    };
    bus.mount_with(MOUNT, factory).system().await
}

/// Your projects. Each has its own sessions, instructions and memory.
#[actor]
impl Projects {
    /// Every project, and the one that new chats start in.
    #[op(read, personal)]
    fn list(&self, call: &Call) -> projects::Projects {
        self.shelf.list(&call.caller().user)
    }

    /// One project, by its name in any letter case.
    #[op(read, personal)]
    fn get(&self, Named { name }: Named, call: &Call) -> Result<Project> {
        self.shelf.find(&call.caller().user, &name).cloned().ok_or_else(|| {
            let advice = "`mountbus projects` lists those there are";
            Error::new(Code::NoSuchProject, format_args!("there is no project \"{name:.100}\"; {advice}"))
        })
    }

    /// Starts a project.
    #[op(write, personal, people_only)]
    async fn create(
        &mut self,
        Instructed { name, instructions }: Instructed,
        call: &Call,
    ) -> Result<Project> {
        let user = &call.caller().user;
        if let Some(Project { name, archived, .. }) = self.shelf.find(user, &name) {
            let advice = if *archived { "restore it from the archive" } else { "switch to it" };
            let message = format!("there is a project {name:?} already; {advice}, or choose another name");
            return Err(Error::new(Code::BadPayload, message));
        }
        let (name, instructions) = (checked_name(&name)?.into(), checked_instructions(&instructions)?);
        if !instructions.is_empty() && !call.caller().may(self.scope.mount(), INSTRUCT.name, Effect::Write) {
            let message = format!("instructions take a token that reaches {MOUNT}; leave them out");
            return Err(Error::new(Code::Forbidden, message));
        }
        self.save(user, Project { name, instructions, archived: false, paused: false, created_at: now() })
            .await
    }

    /// Replaces a project's instructions. They apply from the next turn.
    #[op(write, people_only)]
    async fn instruct(
        &mut self,
        Instructed { name, instructions }: Instructed,
        call: &Call,
    ) -> Result<Project> {
        let project =
            Project { instructions: checked_instructions(&instructions)?, ..self.get(Named { name }, call)? };
        self.save(&call.caller().user, project).await
    }

    /// Chooses the project in which the page, the terminal chat and the command line start new chats.
    #[op(write, people_only)]
    async fn switch(&mut self, Switch { name }: Switch, call: &Call) -> Result<projects::Projects> {
        let name = name.map(|name| self.get(Named { name }, call).and_then(in_use)).transpose()?;
        self.shelf.switch(&call.caller().user, name).await?;
        self.scope.publish_to(&call.caller().user, Change { name: None });
        Ok(self.list(call))
    }

    /// Puts a project away, or restores it. Its sessions stay readable, and take no prompt meanwhile.
    #[op(write, people_only)]
    async fn archive(&mut self, Archive { name, archived }: Archive, call: &Call) -> Result<Project> {
        let project = Project { archived, ..self.get(Named { name }, call)? };
        if archived && self.list(call).current.as_ref() == Some(&project.name) {
            self.shelf.switch(&call.caller().user, None).await?;
        }
        self.save(&call.caller().user, project).await
    }

    /// Holds a project's runs, or lets them go on.
    #[op(write, people_only)]
    async fn pause(&mut self, Pause { name, paused }: Pause, call: &Call) -> Result<Project> {
        let project = Project { paused, ..self.get(Named { name }, call)? };
        self.save(&call.caller().user, project).await
    }

    /// Puts a scratch thread in a project, for good.
    // It runs alone, so a thread that two clients bind at once ends up in one project, and the other is told.
    #[op(write, personal, people_only)]
    async fn bind(&mut self, Bind { name, session_id }: Bind, call: &Call) -> Result<Session> {
        let project = Some(in_use(self.get(Named { name }, call)?)?);
        let bus = call.bus().with_caller(Caller { project, ..call.caller().clone() });
        bus.ask(sessions::MOUNT, BIND, session_id).await
    }

    #[op(read, internal)]
    fn find(&self, name: String, call: &Call) -> Option<Project> {
        self.shelf.find(&call.caller().user, &name).cloned()
    }

    #[op(write, internal)]
    async fn ensure(&mut self, name: String, call: &Call) -> Result<Project> {
        match self.find(name.clone(), call) {
            Some(project) => Ok(project),
            None => self.create(Instructed { name, instructions: String::new() }, call).await,
        }
    }

    #[snapshot]
    fn overview(&self, call: &Call) -> projects::Projects {
        self.list(call)
    }

    async fn save(&mut self, user: &UserId, project: Project) -> Result<Project> {
        self.shelf.put(user, project.clone()).await?;
        self.scope.publish_to(user, Change { name: Some(project.name.clone()) });
        Ok(project)
    }
}

/// The name of a project that is not archived.
pub fn in_use(Project { name, archived, .. }: Project) -> Result<String> {
    if archived {
        return Err(Error::new(
            Code::Closed,
            format_args!("the project {name:?} is archived; restore it first"),
        ));
    }
    Ok(name)
}

pub fn checked_name(typed: &str) -> Result<&str> {
    let is_fit = |name: &&str| (1..=MAX_NAME_BYTES).contains(&name.len()) && !name.contains(char::is_control);
    Some(typed.trim()).filter(is_fit).ok_or_else(|| {
        Error::new(
            Code::BadPayload,
            format_args!("a project's name is one line of 1 to {MAX_NAME_BYTES} bytes"),
        )
    })
}

fn checked_instructions(typed: &str) -> Result<String> {
    if typed.len() > MAX_INSTRUCTIONS_BYTES {
        let limit = MAX_INSTRUCTIONS_BYTES >> 10;
        return Err(Error::new(
            Code::TooLarge,
            format_args!("the instructions pass {limit} KiB; shorten them"),
        ));
    }
    Ok(typed.trim_start_matches('\u{feff}').trim().replace("\r\n", "\n"))
}
