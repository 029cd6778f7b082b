//! What a server offers, and the ops that stand for it.

use std::time::Duration;

use mountbus_protocol::{Effect, builtin::OpDescription};
use rmcp::model::{
    ClientRequest, ListPromptsRequest, ListResourceTemplatesRequest, ListResourcesRequest, ListToolsRequest,
    PaginatedRequestParams,
};
use schemars::{Schema, json_schema};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{session::Client, trouble::Trouble};

pub const LIST_RESOURCES: &str = "resources.list";
pub const READ_RESOURCE: &str = "resources.read";
pub const LIST_PROMPTS: &str = "prompts.list";
pub const GET_PROMPT: &str = "prompts.get";

const MAX_PAGES: usize = 200;
const MAX_ITEMS: usize = 10_000;
const MAX_BYTES: usize = 8 << 20;
/// Slow lists of resources or prompts must not keep the tools waiting.
const SIDE_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Offers {
    pub tools: Vec<OpDescription>,
    pub resources: Vec<String>,
    pub prompts: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum List {
    Tools,
    Resources,
    Templates,
    Prompts,
}

impl List {
    fn is_offered_by(self, client: &Client) -> bool {
        client.peer_info().is_some_and(|server| match self {
            Self::Tools => server.capabilities.tools.is_some(),
            Self::Resources | Self::Templates => server.capabilities.resources.is_some(),
            Self::Prompts => server.capabilities.prompts.is_some(),
        })
    }

    /// Every page, up to a limit. The items stay JSON, so that one that is malformed costs only itself.
    pub async fn read(self, client: &Client) -> Result<Vec<Value>, Trouble> {
        let (mut items, mut cursor, mut bytes) = (Vec::new(), None, 0);
        for _ in (0..MAX_PAGES).take_while(|_| self.is_offered_by(client)) {
            let page = PaginatedRequestParams::default().with_cursor(cursor);
            let (field, request): (_, ClientRequest) = match self {
                Self::Tools => ("tools", ListToolsRequest::with_param(page).into()),
                Self::Resources => ("resources", ListResourcesRequest::with_param(page).into()),
                Self::Templates => {
                    ("resourceTemplates", ListResourceTemplatesRequest::with_param(page).into())
                }
                Self::Prompts => ("prompts", ListPromptsRequest::with_param(page).into()),
            };
            let page = json!(client.send_request(request).await?);
            for item in page[field].as_array().into_iter().flatten() {
                bytes += item.to_string().len();
                if bytes > MAX_BYTES || items.len() == MAX_ITEMS {
                    return Ok(items);
                }
                items.push(item.clone());
            }
            cursor = page["nextCursor"].as_str().filter(|next| !next.is_empty()).map(String::from);
            if cursor.is_none() {
                break;
            }
        }

        Ok(items)
    }
}

impl Offers {
    pub async fn read(client: &Client) -> Result<Self, Trouble> {
        let names = async |list: List, field: &str| -> Vec<String> {
            let items = timeout(SIDE_PATIENCE, list.read(client)).await.into_iter().flatten().flatten();
            items.filter_map(|item| item[field].as_str().map(Into::into)).collect()
        };
        let (tools, resources, templates, prompts) = tokio::join!(
            List::Tools.read(client),
            names(List::Resources, "uri"),
            names(List::Templates, "uriTemplate"),
            names(List::Prompts, "name"),
        );
        Ok(Self {
            tools: tools?.iter().filter_map(tool).collect(),
            resources: [resources, templates].concat(),
            prompts,
        })
    }

    /// A tool comes first, and so keeps its name if that is one of ours.
    pub fn ops(&self, client: &Client) -> Vec<OpDescription> {
        let nothing = json_schema!({"type": "object", "properties": {}});
        let uri =
            json_schema!({"type": "object", "properties": {"uri": {"type": "string"}}, "required": ["uri"]});
        let prompt = json_schema!({
            "type": "object",
            "properties": {
                "name": {"type": "string"},
                "arguments": {"type": "object", "additionalProperties": {"type": "string"}},
            },
            "required": ["name"],
        });
        let own = [
            (
                List::Resources,
                LIST_RESOURCES,
                "Lists the server's resources and URI templates.",
                nothing.clone(),
            ),
            (List::Resources, READ_RESOURCE, "Reads one of the server's resources.", uri),
            (List::Prompts, LIST_PROMPTS, "Lists the server's prompts, with their arguments.", nothing),
            (List::Prompts, GET_PROMPT, "Fills in one of the server's prompts.", prompt),
        ];
        let own = own.into_iter().filter(|(list, ..)| list.is_offered_by(client));
        let own = own.map(|(_, name, description, input)| op(name, description, Effect::Read, input));
        self.tools.iter().cloned().chain(own).collect()
    }
}

fn tool(listed: &Value) -> Option<OpDescription> {
    let is = |hint: &str| listed["annotations"][hint] == true;
    let effect = match (is("readOnlyHint"), is("destructiveHint")) {
        (true, _) => Effect::Read,
        (false, true) => Effect::Dangerous,
        (false, false) => Effect::Write,
    };
    let description = listed["description"].as_str().or(listed["title"].as_str()).unwrap_or_default();
    let input = listed["inputSchema"]
        .as_object()
        .map_or(json_schema!({"type": "object"}), |input| input.clone().into());
    Some(op(listed["name"].as_str().filter(|name| !name.is_empty())?, description, effect, input))
}

fn op(name: &str, description: &str, effect: Effect, input_schema: Schema) -> OpDescription {
    OpDescription {
        name: name.into(),
        description: description.into(),
        effect,
        people_only: false,
        input_schema,
        output_schema: true.into(),
        item_schema: None,
    }
}
