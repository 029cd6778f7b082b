//! Has the model write the greeting, and stores it whole or not at all.

use futures::TryStreamExt;
use mountbus_protocol::{
    Activity, Mount, Reason, SessionId, agents,
    identity::{self, Greet, Identity},
    inference::{self, COMPLETE, Completion, Message, Role},
    projects::{self, Named},
    sessions::{self, Unprompted},
};
use mountbus_runtime::{Bus, Call, Caller, Code, Error, Result};

use crate::{
    agents::ops::{SAY, Say},
    briefing,
    projects::in_use,
    session_state::ops::CONTEXT,
};

/// It leaves room for a model that thinks first.
const MAX_OUTPUT_TOKENS: u32 = 2048;

pub async fn store(session: &SessionId, Greet { project, model }: Greet, call: &Call) -> Result<()> {
    let agent = Mount::parse(agents::MOUNT)?;
    if !call.caller().reaches(&agent) {
        return Err(Error::new(Code::Forbidden, format_args!("you may not chat with {agent}")));
    }
    match call.bus().ask(sessions::MOUNT, CONTEXT, session.clone()).await {
        Err(error) if error.code == Code::NoSuchSession => {}
        stored => return stored.map(drop),
    }
    let project = match project {
        Some(name) => Some(in_use(call.bus().ask(projects::MOUNT, projects::GET, Named { name }).await?)?),
        None => None,
    };
    let bus = call.bus().with_caller(Caller { agent: Some(agent.clone()), project, ..call.caller().clone() });
    let say = tokio::select! {
        say = write(&bus, agent, session, model) => say?,
        // A silent model must not hold up a shutdown, or the next client's attempt.
        () = call.cancelled() => return Err(Error::new(Code::Cancelled, "the greeting was given up")),
    };
    bus.ask(agents::MOUNT, SAY, say).await.map(drop)
}

async fn write(bus: &Bus, agent: Mount, session: &SessionId, model: Option<String>) -> Result<Say> {
    let identity = bus.ask(identity::MOUNT, identity::GET, ()).await?.identity.unwrap_or_default();
    let completion = Completion {
        model,
        messages: vec![
            briefing::compose(bus, &agent).await?.system,
            Message::new(Role::User, instruction(&identity)),
        ],
        max_output_tokens: Some(MAX_OUTPUT_TOKENS),
        session_id: Some(session.clone()),
        ..Completion::default()
    };
    let mut reply = bus.stream(inference::MOUNT, COMPLETE, completion).await?;
    let (mut text, mut usage) = (String::new(), None);
    while let Some(activity) = reply.try_next().await? {
        match activity {
            Activity::Token { text: more } => text += &more,
            Activity::Usage(used) => usage = Some(Activity::Usage(used)),
            Activity::Done(ending) if ending.reason != Reason::Complete => {
                return Err(ending.error.clone().unwrap_or_else(|| Error::new(Code::ProviderFailed, ending)));
            }
            // Thinking is left out, because it would quote the instruction.
            _ => {}
        }
    }
    if text.trim().is_empty() {
        return Err(Error::new(Code::ProviderFailed, "the model wrote no greeting").retryable());
    }
    let said = [Some(Activity::Token { text }), usage, Some(Activity::Done(Reason::Complete.into()))];
    Ok(Say {
        agent,
        session: session.clone(),
        is_new: true,
        kind: Unprompted::Greeting,
        model: Some(reply.ack.model),
        activity: said.into_iter().flatten().collect(),
    })
}

/// It goes to the model alone, and into no record. It is in the user's voice, and repeats the names, because a small
/// model would otherwise quote it, or write "[Your Name]".
fn instruction(Identity { agent_name, user_name, .. }: &Identity) -> String {
    let agent = if agent_name.is_empty() { "there" } else { agent_name };
    let user = if user_name.is_empty() { "new here" } else { user_name };
    format!(
        "Hello {agent}, I am {user}. Greet me in two or three sentences, say who you are, and ask what I would like \
         to start with."
    )
}
