//! Agent programs that serve as providers, and the roles that they may be given.

use std::{num::NonZeroU32, path::PathBuf};

use mountbus_protocol::{Mount, inference::ModelRole};
use serde::{Deserialize, Serialize, Serializer};

use super::{
    ModelName, Secret, Settings,
    forms::{list, spelled},
    host::folder,
    telltales,
};

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Program {
    pub profile: Profile,
    pub command: String,
    #[serde(default, with = "telltales::arguments")]
    pub args: Vec<String>,
    /// For a session's later calls, in place of `args`.
    #[serde(serialize_with = "resume_args")]
    pub resume_args: Option<Vec<String>>,
    #[serde(default, deserialize_with = "folder")]
    pub cwd: Option<PathBuf>,
    /// Variables that it inherits although they hold keys.
    #[serde(default, deserialize_with = "list")]
    pub pass_env: Vec<String>,
    #[serde(default = "ten_minutes", deserialize_with = "spelled")]
    pub idle_timeout_secs: NonZeroU32,
}

impl Program {
    pub fn secrets(&self) -> Vec<Secret> {
        let passed = self.pass_env.iter().filter_map(|variable| std::env::var(variable.trim()).ok());
        let written =
            [&self.args].into_iter().chain(&self.resume_args).flat_map(|args| telltales::in_arguments(args));
        passed
            .filter(|value| !telltales::is_path(value))
            .chain(written)
            .map(|value| Secret::new(&value))
            .collect()
    }
}

fn resume_args<S: Serializer>(given: &Option<Vec<String>>, serializer: S) -> Result<S::Ok, S::Error> {
    match given {
        Some(arguments) => telltales::arguments::serialize(arguments, serializer),
        None => serializer.serialize_none(),
    }
}

fn ten_minutes() -> NonZeroU32 {
    NonZeroU32::new(600).expect("not zero")
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Profile {
    PersistentProcess,
    SessionBoundCommand,
    OneShot,
}

/// Each falls back to `default_model`, which is the chat's.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Roles {
    pub system: Option<ModelName>,
    pub task: Option<ModelName>,
}

impl Settings {
    pub fn model_for(&self, role: ModelRole) -> Option<&ModelName> {
        let own = match role {
            ModelRole::Chat => &None,
            ModelRole::System => &self.roles.system,
            ModelRole::Task => &self.roles.task,
        };
        own.as_ref().or(self.default_model.as_ref())
    }

    pub fn check_fit(&self, model: &ModelName, role: ModelRole) -> Result<(), String> {
        let profile = match self.programs.get(&model.provider).map(|program| program.profile) {
            _ if role == ModelRole::Task => return Ok(()),
            None | Some(Profile::PersistentProcess) => return Ok(()),
            Some(Profile::SessionBoundCommand) => "session_bound_command",
            Some(Profile::OneShot) => "one_shot",
        };
        Err(format!(
            "the role `{role}` requires a persistent_process, and `{}` has the profile {profile}; it can serve only `roles.task`",
            model.provider
        ))
    }

    /// Fails with the key that is at fault, and why.
    pub(super) fn check_programs(&self) -> Result<(), (String, String)> {
        for (name, program) in &self.programs {
            let is_bound = program.profile == Profile::SessionBoundCommand;
            let why = match &program.resume_args {
                _ if Mount::parse(name).is_err() => "a program's name has only letters a-z, digits, _ and -",
                _ if self.providers.contains_key(name) => "a provider has that name too",
                Some(_) if !is_bound => "only a session_bound_command has `resume_args`",
                resume
                    if is_bound
                        && !resume
                            .as_ref()
                            .unwrap_or(&program.args)
                            .iter()
                            .any(|arg| arg.contains("{session}")) =>
                {
                    "a session_bound_command needs {session} in its arguments, where the session's id goes"
                }
                _ => continue,
            };
            return Err((format!("programs.{name}"), why.into()));
        }
        for (key, role) in [("default_model", ModelRole::Chat), ("roles.system", ModelRole::System)] {
            self.model_for(role)
                .map_or(Ok(()), |model| self.check_fit(model, role))
                .map_err(|why| (key.into(), why))?;
        }
        Ok(())
    }
}
