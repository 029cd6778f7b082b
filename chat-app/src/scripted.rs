//! A model that does what it is told, for a host's own tests.

use std::{collections::VecDeque, sync::Arc};

use futures::stream;
use mountbus_actors::{Sources, tool_name};
use mountbus_protocol::{
    Activity,
    inference::{Chosen, Completion, ModelStatus, Models},
    tools::ToolCall,
};
use mountbus_runtime::{Bus, Code, Error, Mount, Result, Streamed, actor};
use parking_lot::Mutex;
use serde::Serialize;

const MOUNT: &str = "system.inference.scripted";
const MODEL: &str = "scripted/model";

/// A model that answers each request with the next step of its script. It needs no network.
///
/// ```
/// use futures::TryStreamExt;
/// use mountbus::{App, ScriptedModel, protocol::{Effect, agents::{self, Prompt}}};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> mountbus::Result<()> {
/// let model = ScriptedModel::default();
/// let app = App::builder().scripted_model(&model).start().await?;
/// let count = async |item: String| mountbus::Result::<_>::Ok(format!("3 of {item}"));
/// app.bus().expose("shop.stock").op("count", Effect::Read, "Counts an item.", count).await?;
///
/// model.calls("shop.stock", "count", "kettle").says("There are three.");
/// let prompt = Prompt { text: "Any kettles?".into(), target: Some("shop.stock".into()), ..Prompt::default() };
/// let _: Vec<_> = app.bus().stream(agents::MOUNT, agents::PROMPT, prompt).await?.try_collect().await?;
///
/// assert!(model.requests()[1].messages.last().unwrap().text.contains("3 of kettle"));
/// # Ok(()) }
/// ```
#[derive(Clone, Default)]
pub struct ScriptedModel(Arc<Mutex<Script>>);

#[derive(Default)]
struct Script {
    steps: VecDeque<Vec<Result<Activity>>>,
    requests: Vec<Completion>,
}

impl ScriptedModel {
    /// It will answer with this text, a word at a time.
    pub fn says(&self, text: &str) -> &Self {
        self.streams(text.split_inclusive(' ').map(|word| Ok(Activity::Token { text: word.into() })))
    }

    /// It will call an op as a tool. The step after this one answers the result.
    ///
    /// # Panics
    /// If the mount is malformed, or the payload is not JSON.
    pub fn calls(&self, mount: &str, op: &str, payload: impl Serialize) -> &Self {
        let name = tool_name(&Mount::parse(mount).expect("a mount"), op);
        let call = ToolCall::new("", name, &serde_json::to_string(&payload).expect("JSON"));
        self.streams([Ok(Activity::ToolCall(call.into()))])
    }

    /// Its provider will fail with this message.
    pub fn fails(&self, message: &str) -> &Self {
        self.streams([Err(Error::new(Code::ProviderFailed, message))])
    }

    /// It will answer with exactly this activity.
    pub fn streams(&self, activity: impl IntoIterator<Item = Result<Activity>>) -> &Self {
        self.0.lock().steps.push_back(activity.into_iter().collect());
        self
    }

    /// All that it has been sent, the oldest first.
    pub fn requests(&self) -> Vec<Completion> {
        self.0.lock().requests.clone()
    }

    pub(crate) async fn install(&self, bus: &Bus, settings: &mut Sources) -> Result<()> {
        // Variables override every other source, so a test cannot reach a model that the host's settings name.
        let variables = [("MOUNTBUS_DEFAULT_MODEL", MODEL), ("MOUNTBUS_PROVIDER_MOUNTS__SCRIPTED", MOUNT)];
        settings.environment.extend(variables.map(|(name, value)| (name.into(), value.into())));
        let model = self.clone();
        bus.mount(MOUNT, move || model.clone()).system().await
    }
}

/// A model that follows a script.
#[actor]
impl ScriptedModel {
    #[op(write, internal)]
    fn complete(&self, completion: Completion) -> Result<Streamed<Chosen, Activity>> {
        let mut script = self.0.lock();
        script.requests.push(completion);
        let step = script.steps.pop_front().ok_or_else(|| {
            Error::new(
                Code::ProviderFailed,
                "the scripted model has no step left; add one with `says` or `calls`",
            )
        })?;
        Ok(Streamed::new(Chosen { model: MODEL.into(), ..Chosen::default() }, stream::iter(step)))
    }

    #[op(read, internal, name = "status.get")]
    fn status(&self) -> ModelStatus {
        ModelStatus { ok: true, model: Some(MODEL.into()), error: None }
    }

    #[op(read, internal, name = "models.list")]
    fn models(&self) -> Models {
        Models { models: vec![MODEL.into()], errors: Vec::new() }
    }
}
