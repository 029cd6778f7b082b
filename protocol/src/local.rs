//! `system.inference.local` runs models in this process, and keeps their files. Its events are [`Change`]s.
//!
//! It also answers `complete`, `status.get` and `models.list`, as `system.inference` does. A model's name is
//! `local/OWNER/REPO`, with `:QUANT` to choose among a repository's GGUF files, or `local/NAME` for one that was
//! added. A payload may leave out the `local/`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Op, StreamOp};

pub const MOUNT: &str = "system.inference.local";
pub const PROVIDER: &str = "local";
/// Memory, topics and search compare meanings with this. It is pulled, added and removed like any other model, but it
/// cannot chat, so it is in no list of them.
pub const EMBEDDING_MODEL: &str = "local/sentence-transformers/all-MiniLM-L6-v2";

pub const CATALOGUE: Op<(), Catalogue> = Op::new("catalogue");
pub const PLAN: Op<Wanted, Plan> = Op::new("plan");
pub const PULL: StreamOp<Pull, Plan, Progress> = Op::new("pull");
pub const ADD: Op<Add, Installed> = Op::new("add");
pub const REMOVE: Op<Remove, Removed> = Op::new("remove");
/// A vector of length 1 for each text, or `no_model`. No link can call it.
pub const EMBED: Op<Embed, Vec<Vec<f32>>> = Op::new("embed");

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Embed {
    pub texts: Vec<String>,
    /// Nobody waits for these, so they take only the processor's spare time.
    pub at_leisure: bool,
}

/// It is read from disk, and asks no server.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Catalogue {
    /// The models that mountbus suggests, the recommended one first.
    pub offered: Vec<Offer>,
    pub installed: Vec<Installed>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Offer {
    pub model: String,
    pub title: String,
    /// What it is good for, and the memory that it needs.
    pub summary: String,
    /// The plan has the exact size.
    pub about_bytes: u64,
    pub licence: String,
    pub installed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Installed {
    pub model: String,
    pub bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub licence: Option<String>,
    /// The address that it was pulled from. A model that was added has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Its GGUF file, or its folder of safetensors.
    pub path: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Wanted {
    /// Without it, the recommended one.
    pub model: Option<String>,
}

/// What a pull would do. Making it asks the hub for a list of files, and downloads none of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub model: String,
    pub terms: Terms,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub licence: Option<String>,
    pub files: Vec<String>,
    /// The part of the size that is on disk already, from an earlier pull.
    pub have_bytes: u64,
}

/// What a person must be shown, and agree to, before a download.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    pub bytes: u64,
    pub source: String,
    pub folder: String,
}

/// Downloads a model. `$cancel`, or closing the link, stops it, and the next pull goes on from there. Once `done`
/// says `complete` it is installed, and is the `default_model` if there was none.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pull {
    pub model: String,
    /// The plan's `terms`. Without them, or if they no longer hold, the pull is `denied`.
    pub consent: Option<Terms>,
}

/// At most ten come in a second.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Progress {
    pub file: String,
    /// Of all the files together.
    pub done_bytes: u64,
    pub total_bytes: u64,
}

/// Names a model that is on the server's disk already. Its files stay where they are. It becomes the
/// `default_model` if there was none.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "AddModel")]
pub struct Add {
    /// The absolute path of a GGUF file, or of a folder with one, or with safetensors.
    pub path: String,
    /// Without it, the name of the file or folder.
    pub name: Option<String>,
}

/// Deletes a pulled model, or what an unfinished pull has left. An added model is only forgotten.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RemoveModel")]
pub struct Remove {
    pub model: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "RemovedModel")]
pub struct Removed {
    pub model: String,
    pub freed_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "change", rename_all = "snake_case")]
#[schemars(rename = "CatalogueChange")]
pub enum Change {
    Installed { model: String },
    Removed { model: String },
}
