//! `system.identity` keeps who each user and their default agent are. It tells the user of each change, with their
//! new [`Standing`].

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, SessionId, display::display_as_serialised};

pub const MOUNT: &str = "system.identity";

pub const GET: Op<(), Standing> = Op::new("get");
pub const PRESETS: Op<(), Presets> = Op::new("presets");
pub const SET: Op<Identity, Standing> = Op::new("set");
pub const SKIP: Op<(), Standing> = Op::new("skip");
pub const RESET: Op<(), Standing> = Op::new("reset");
pub const GREET: Op<Greet, Greeted> = Op::new("greet");

/// Any of its texts may be blank.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Identity {
    pub agent_name: String,
    pub preset: Preset,
    /// The traits that differ from the preset's.
    pub overrides: BTreeMap<Trait, Level>,
    pub user_name: String,
    /// What the user knows, in their own words.
    pub expertise: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "PersonalityPreset")]
pub enum Preset {
    #[default]
    Balanced,
    Friendly,
    Direct,
    Mentor,
    Professional,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trait {
    Warmth,
    Formality,
    Detail,
    Humour,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "TraitLevel")]
pub enum Level {
    Low,
    Medium,
    High,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "PersonalityPresets")]
pub struct Presets {
    pub presets: Vec<Personality>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Personality {
    pub preset: Preset,
    pub summary: String,
    pub traits: BTreeMap<Trait, Level>,
}

impl Preset {
    pub const ALL: [Self; 5] =
        [Self::Balanced, Self::Friendly, Self::Direct, Self::Mentor, Self::Professional];

    pub fn personality(self) -> Personality {
        use Level::{High, Low, Medium};
        let (summary, levels) = match self {
            Self::Balanced => ("Clear and even", [Medium, Medium, Medium, Low]),
            Self::Friendly => ("Warm and relaxed", [High, Low, Medium, Medium]),
            Self::Direct => ("The answer, and little else", [Low, Low, Low, Low]),
            Self::Mentor => ("Patient, with the reasons", [High, Medium, High, Low]),
            Self::Professional => ("Polished and precise", [Medium, High, Medium, Low]),
        };
        Personality {
            preset: self,
            summary: summary.into(),
            traits: Trait::ALL.into_iter().zip(levels).collect(),
        }
    }
}

impl Trait {
    pub const ALL: [Self; 4] = [Self::Warmth, Self::Formality, Self::Detail, Self::Humour];
}

impl Level {
    pub const ALL: [Self; 3] = [Self::Low, Self::Medium, Self::High];
}

impl Identity {
    /// The preset's, with the overrides in their places.
    pub fn traits(&self) -> BTreeMap<Trait, Level> {
        self.preset.personality().traits.into_iter().chain(self.overrides.clone()).collect()
    }
}

display_as_serialised!(Preset, Trait, Level, Stage);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "IdentityStanding")]
pub struct Standing {
    pub stage: Stage,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<Identity>,
}

/// How far a user has come with the first run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "FirstRunStage")]
pub enum Stage {
    #[default]
    New,
    Skipped,
    /// The identity is set, and the greeting is due.
    Introduced,
    Greeted,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Greet {
    /// The project of the chat that has been opened.
    pub project: Option<String>,
    /// `provider/model`; by default, `default_model`.
    pub model: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Greeted {
    /// The session that the greeting opens. Absent if none was due.
    pub session_id: Option<SessionId>,
}
