//! What a server may ask of mountbus, or tell it.

use rmcp::{
    ClientHandler, ErrorData, RoleClient,
    model::{
        ClientConfig, ElicitRequestParams, ElicitResult, ElicitationAction, Implementation, ProtocolVersion,
    },
    service::{NotificationContext, RequestContext},
};
use serde_json::{Map, Value, json};
use tokio::sync::watch;

#[derive(Clone)]
pub struct Handler {
    /// Whether the server's lists have changed since they were last read.
    pub stale: watch::Sender<bool>,
    accepts_defaults: bool,
}

impl Handler {
    pub fn new(accepts_defaults: bool) -> Self {
        Self { stale: watch::Sender::new(true), accepts_defaults }
    }
}

impl ClientHandler for Handler {
    fn get_info(&self) -> ClientConfig {
        let mut info =
            ClientConfig::new(<_>::default(), Implementation::new("mountbus", env!("CARGO_PKG_VERSION")));
        info.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
        info.capabilities.elicitation = self.accepts_defaults.then(<_>::default);
        info
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.stale.send_replace(true);
    }

    async fn on_resource_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.stale.send_replace(true);
    }

    async fn on_prompt_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.stale.send_replace(true);
    }

    async fn create_elicitation(
        &self,
        request: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let answers = defaults(&json!(request)["requestedSchema"]).filter(|_| self.accepts_defaults);
        let action = if answers.is_some() { ElicitationAction::Accept } else { ElicitationAction::Decline };
        let mut result = ElicitResult::new(action);
        result.content = answers.map(Value::Object);
        Ok(result)
    }
}

/// Nothing, if the form needs an answer that has no default.
fn defaults(form: &Value) -> Option<Map<String, Value>> {
    let fields = form["properties"].as_object()?.iter();
    let answers: Map<_, _> =
        fields.filter_map(|(name, field)| Some((name.clone(), field.get("default")?.clone()))).collect();
    let mut required = form["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    (!answers.is_empty() && required.all(|name| answers.contains_key(name))).then_some(answers)
}
