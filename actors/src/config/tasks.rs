//! Tasks, and the checks on them that need nothing but the settings.

use std::collections::BTreeMap;

use croner::Cron;
use mountbus_protocol::{Mount, agents};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};

use super::Settings;
use crate::runs::template::{self, BUILT_IN};

const MAX_STEPS: usize = 100;
const MAX_NAME_BYTES: usize = 64;

/// The key of a setting, and what is wrong with it.
pub type Fault = (String, String);

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    #[serde(default)]
    pub description: String,
    /// The named agent whose task it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<String>,
    /// For the runs that the schedule starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// What each means.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, String>,
    #[serde(deserialize_with = "steps")]
    pub steps: Vec<Step>,
}

#[derive(PartialEq, Serialize)]
pub struct Step {
    pub name: String,
    #[serde(flatten)]
    pub action: Action,
}

#[derive(PartialEq, Serialize)]
#[serde(untagged)]
pub enum Action {
    Call {
        call: Address,
        with: Value,
    },
    Ask {
        ask: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        agent: Option<String>,
    },
    Gate {
        gate: String,
    },
    Link {
        link: String,
        title: String,
    },
}

/// `shop.orders:refund`.
#[derive(Clone, PartialEq, Serialize)]
#[serde(into = "String")]
pub struct Address {
    pub mount: Mount,
    pub op: String,
}

impl From<Address> for String {
    fn from(Address { mount, op }: Address) -> Self {
        format!("{mount}:{op}")
    }
}

fn steps<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Step>, D::Error> {
    let read = |(fields, number)| {
        Step::read(fields, number).map_err(|why| de::Error::custom(format_args!("step {number}: {why}")))
    };
    Vec::<Map<String, Value>>::deserialize(deserializer)?.into_iter().zip(1..).map(read).collect()
}

impl Step {
    fn read(fields: Map<String, Value>, number: usize) -> Result<Self, String> {
        let mut fields: Map<_, _> =
            fields.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect();
        let mut with = fields.remove("with");
        let mut text = |key: &str| match fields.remove(key) {
            Some(Value::String(text)) if !text.trim().is_empty() => {
                Ok(Some(text.trim().replace("\r\n", "\n")))
            }
            Some(_) => Err(format!("`{key}` must be text, and not blank")),
            None => Ok(None),
        };
        let name = text("name")?.map_or_else(|| format!("step{number}"), |name| name.to_lowercase());
        let action = match (text("call")?, text("ask")?, text("gate")?, text("link")?) {
            (Some(call), None, None, None) => {
                let (mount, op) = call.split_once(':').ok_or("write `call` as \"mount:op\"")?;
                let mount = Mount::parse(mount).map_err(|error| error.message)?;
                let with = with.take().unwrap_or_else(|| Map::new().into());
                Action::Call { call: Address { mount, op: op.trim().into() }, with }
            }
            (None, Some(ask), None, None) => Action::Ask { ask, agent: text("agent")? },
            (None, None, Some(gate), None) => Action::Gate { gate },
            (None, None, None, Some(link)) => {
                Action::Link { link, title: text("title")?.unwrap_or_else(|| name.clone()) }
            }
            _ => return Err("it needs exactly one of `call`, `ask`, `gate` and `link`".into()),
        };
        match fields.keys().next().map(String::as_str).or(with.map(|_| "with")) {
            Some(key) => Err(format!("a step of this kind takes no `{key:.40}`")),
            None => Ok(Self { name, action }),
        }
    }

    /// The paths of its placeholders.
    pub fn references(&self) -> Vec<&str> {
        let texts = match &self.action {
            Action::Call { with, .. } => template::texts(with),
            Action::Ask { ask: text, .. } | Action::Gate { gate: text } => vec![&**text],
            Action::Link { link, title } => vec![&**link, &**title],
        };
        texts.into_iter().flat_map(template::references).collect()
    }

    /// What is wrong with the step at this place in a task.
    pub fn fault(&self, task: &str, place: usize, why: impl std::fmt::Display) -> Fault {
        (format!("tasks.{task}.steps"), format!("step {} (`{:.64}`): {why}", place + 1, self.name))
    }
}

impl Task {
    pub fn agent(&self) -> Mount {
        let named = self.agent.as_deref().and_then(agent_mount);
        named.unwrap_or_else(|| Mount::parse(agents::MOUNT).expect("a valid mount"))
    }

    pub fn cron(&self) -> Option<Cron> {
        self.schedule.as_ref()?.trim().parse().ok()
    }

    fn check(&self, name: &str, settings: &Settings) -> Result<(), Fault> {
        let at = |key: &str, why: String| (format!("tasks.{name}.{key}"), why);
        check_name(name).map_err(|why| (format!("tasks.{name}"), why))?;
        check_agent(self.agent.as_deref(), settings).map_err(|why| at("agent", why))?;
        self.check_schedule().map_err(|why| at("schedule", why))?;
        if !(1..=MAX_STEPS).contains(&self.steps.len()) {
            return Err(at("steps", format!("a task has 1 to {MAX_STEPS} steps")));
        }
        self.steps.iter().enumerate().try_for_each(|(place, step)| {
            self.check_step(step, &self.steps[..place], settings).map_err(|why| step.fault(name, place, why))
        })
    }

    fn check_schedule(&self) -> Result<(), String> {
        let Some(typed) = &self.schedule else { return Ok(()) };
        let refuse =
            |cause| format!("\"{typed:.80}\" is not a cron schedule such as \"0 7 * * 1-5\": {cause}");
        let cron: Cron = typed.trim().parse().map_err(refuse)?;
        cron.find_next_occurrence(&jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC), false)
            .map_err(|_| format!("\"{typed:.80}\" never comes"))?;
        match (&self.project, self.inputs.is_empty()) {
            (None, _) => Err("a task with a schedule needs a `project` to run in".into()),
            (_, false) => Err("a task with a schedule can have no `inputs`, since nobody gives them".into()),
            _ => Ok(()),
        }
    }

    fn check_step(&self, step: &Step, earlier: &[Step], settings: &Settings) -> Result<(), String> {
        let is_earlier = |name: &str| earlier.iter().any(|other| other.name == name);
        check_name(&step.name)?;
        if is_earlier(&step.name) || BUILT_IN.contains(&&*step.name) {
            return Err("that name is taken; choose another".into());
        }
        let is_known = |path: &&str| match path.to_lowercase().split('.').collect::<Vec<_>>()[..] {
            ["input", input, ..] => self.inputs.contains_key(input),
            [first, ..] => BUILT_IN.contains(&first) || is_earlier(first),
            [] => false,
        };
        if let Some(path) = step.references().into_iter().find(|path| !is_known(path)) {
            return Err(format!("{{{{{path:.80}}}}} is neither one of the `inputs` nor an earlier step"));
        }
        match &step.action {
            Action::Ask { agent, .. } => check_agent(agent.as_deref(), settings),
            Action::Link { link, .. } if !link.starts_with("{{") => template::check_address(link),
            _ => Ok(()),
        }
    }
}

impl Settings {
    pub(super) fn check_tasks(&self) -> Result<(), Fault> {
        self.tasks.iter().try_for_each(|(name, task)| task.check(name, self))
    }
}

/// From `buyer`, or `agents.buyer`.
pub fn agent_mount(typed: &str) -> Option<Mount> {
    let mount = Mount::parse(typed).ok()?;
    if mount.contains('.') { Some(mount) } else { Mount::parse(&format!("agents.{mount}")).ok() }
}

fn check_agent(typed: Option<&str>, settings: &Settings) -> Result<(), String> {
    let is_known = |mount: Mount| {
        *mount == *agents::MOUNT
            || mount.strip_prefix("agents.").is_some_and(|name| settings.agents.contains_key(name))
    };
    match typed.filter(|typed| !agent_mount(typed).is_some_and(is_known)) {
        Some(typed) => Err(format!("there is no agent \"{typed:.80}\"; add it under `agents` first")),
        None => Ok(()),
    }
}

fn check_name(name: &str) -> Result<(), String> {
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    (is_plain && name.len() <= MAX_NAME_BYTES)
        .then_some(())
        .ok_or_else(|| format!("a name has up to {MAX_NAME_BYTES} of the letters a-z, digits, _ and -"))
}
