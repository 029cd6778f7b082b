//! What a client asks for. Its own tools and its sampling options are passed over: the mount's agent has those.

use mountbus_protocol::{agents::Attachment, inference::Image};
use mountbus_runtime::{Code, Error, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::gateways::opening::Said;

#[derive(Deserialize)]
pub struct Completion {
    pub model: String,
    messages: Vec<Message>,
    pub stream: Option<bool>,
    #[serde(default)]
    stream_options: Value,
    n: Option<u32>,
    #[serde(default)]
    tool_choice: Value,
    #[serde(default)]
    response_format: Value,
}

#[derive(Deserialize)]
struct Message {
    role: Role,
    content: Option<Content>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Role {
    #[serde(alias = "developer")]
    System,
    #[serde(alias = "tool", alias = "function")]
    User,
    Assistant,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`content` is text, or a list of `text` and `image_url` parts")]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part {
    #[serde(alias = "refusal")]
    Text {
        #[serde(alias = "refusal")]
        text: String,
    },
    ImageUrl {
        image_url: Address,
    },
}

#[derive(Deserialize)]
struct Address {
    url: String,
}

fn refusal(why: impl std::fmt::Display) -> Error {
    Error::new(Code::BadPayload, why)
}

impl Completion {
    /// Refuses what would otherwise get an answer of another shape than was asked for.
    pub fn parse(body: &[u8]) -> Result<Self> {
        let completion: Self =
            serde_json::from_slice(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)).map_err(
                |cause| refusal(format_args!("this is not a chat completion: {:.300}", cause.to_string())),
            )?;
        let unsupported = match &completion {
            Self { n: Some(2..), .. } => "n",
            Self { tool_choice, .. } if tool_choice.is_object() || tool_choice == "required" => "tool_choice",
            Self { response_format: format, .. } if !format.is_null() && format["type"] != "text" => {
                "response_format"
            }
            _ => return Ok(completion),
        };
        Err(refusal(format_args!("a mount gives one reply, in its own words; leave out `{unsupported}`")))
    }

    pub fn wants_usage(&self) -> bool {
        self.stream_options["include_usage"] == true
    }

    /// The earlier prompts with their replies, and the prompt to answer.
    pub fn turns(&self) -> Result<(Vec<(Said, String)>, Said)> {
        let mut turns = Vec::<(Said, Option<Said>)>::new();
        let (mut instructions, mut greeting) = (Said::default(), Said::default());
        for Message { role, content } in &self.messages {
            if *role == Role::User && turns.last().is_none_or(|(_, reply)| reply.is_some()) {
                turns.push(<_>::default());
            }
            let said = match (role, turns.last_mut()) {
                (Role::System, _) => &mut instructions,
                (Role::User, Some((prompt, _))) => prompt,
                (_, Some((_, reply))) => reply.get_or_insert_default(),
                // Some providers take no conversation that opens with a greeting.
                (_, None) => &mut greeting,
            };
            content.iter().try_for_each(|content| content.add_to(said))?;
        }
        // The system prompt is the agent's, and stays the same throughout a session.
        for (name, said) in
            [("your opening message", greeting), ("instructions for this conversation", instructions)]
        {
            if let Some((first, _)) = turns.first_mut().filter(|_| !said.text.is_empty()) {
                first.attachments.insert(0, Attachment::Text { name: name.into(), text: said.text.into() });
            }
        }
        let Some((latest, None)) = turns.pop() else {
            return Err(refusal("`messages` must end with a user's message"));
        };
        let past =
            turns.into_iter().map(|(prompt, reply)| (prompt, reply.unwrap_or_default().text.trim().into()));
        Ok((past.collect(), latest))
    }
}

impl Content {
    fn add_to(&self, said: &mut Said) -> Result<()> {
        let mut write = |text: &str| said.text.extend([if said.text.is_empty() { "" } else { "\n\n" }, text]);
        let parts = match self {
            Self::Text(text) => {
                write(text);
                return Ok(());
            }
            Self::Parts(parts) => parts,
        };
        for part in parts {
            match part {
                Part::Text { text } => write(text),
                Part::ImageUrl { image_url: Address { url } } => {
                    let inline = url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,"));
                    let (media_type, data) = inline.ok_or_else(|| {
                        refusal("mountbus fetches no image; send it as a `data:` URL in base64")
                    })?;
                    let image = Image { media_type: media_type.into(), data: data.into() };
                    said.attachments.push(Attachment::Image {
                        name: format!("image {}", said.attachments.len() + 1),
                        image,
                    });
                }
            }
        }
        Ok(())
    }
}
