//! One turn. Its cards become requests for permission.

use std::pin::pin;

use agent_client_protocol::v1::schema::{self as acp, PermissionOptionKind as Kind, StopReason};
use futures::{FutureExt, future::Fuse};
use mountbus_protocol::{
    Activity, Answer, Ending, Reason, TurnId,
    agents::{self, Ack, PROMPT, Prompt},
    approvals::{self, ANSWER, Card, Decision},
    builtin::{CANCEL, Select},
    sessions::{self, IMPORT},
};
use mountbus_runtime::{Code, Error, Result};
use tokio_util::sync::CancellationToken;

use super::{Editor, Gateway, content, ours, show};
use crate::gateways::opening::opening;

const CHOICES: [(Decision, &str, &str, Kind); 4] = [
    (Decision::Once, "once", "Allow once", Kind::AllowOnce),
    (Decision::Chat, "chat", "Allow in this chat", Kind::AllowAlways),
    (Decision::Always, "always", "Always allow", Kind::AllowAlways),
    (Decision::Deny, "deny", "Deny", Kind::RejectOnce),
];

impl Gateway {
    pub(super) async fn prompt(
        &self,
        request: acp::PromptRequest,
        editor: &Editor,
        cancel: CancellationToken,
    ) -> Result<StopReason> {
        let (theirs, session, said) =
            (&request.session_id, ours(&request.session_id), content::said(request.prompt)?);
        if self.unstored.lock().contains(&session) {
            self.server
                .ask(sessions::MOUNT, IMPORT, opening(&session, &self.target, &said.text, &[]))
                .await?;
            self.unstored.lock().remove(&session);
        }
        let prompt = Prompt {
            session_id: Some(session),
            text: said.text.into(),
            attachments: said.attachments,
            ..Prompt::default()
        };
        let mut answers = self.server.send(agents::MOUNT, PROMPT.name, prompt).await?;
        let Ack { turn_id, .. } = match answers.next().await? {
            Answer::Ack(ack) => serde_json::from_str(ack.get()).map_err(Error::failed)?,
            Answer::Error(error) => return Err(error),
            _ => return Err(Error::failed("the prompt was not acknowledged")),
        };
        // These run beside the reading, because a connection's answers wait for each other.
        let mut cancelling = pin!(cancel.cancelled().then(|()| self.cancel(&turn_id)).fuse());
        let mut asking = pin!(Fuse::terminated());
        loop {
            let answer = tokio::select! {
                answer = answers.next() => answer?,
                () = &mut cancelling => continue,
                () = &mut asking => continue,
            };
            let Answer::Activity(next) = answer else { continue };
            match next.activity {
                Activity::Approval(card) => asking.set(self.ask(editor, theirs, card).fuse()),
                // It may have been answered in the page.
                Activity::Decision(_) => asking.set(Fuse::terminated()),
                Activity::Done(ending) => {
                    return if cancel.is_cancelled() {
                        Ok(StopReason::Cancelled)
                    } else {
                        stop_reason(ending)
                    };
                }
                activity => {
                    content::update(activity).into_iter().for_each(|update| show(editor, theirs, update))
                }
            }
        }
    }

    async fn cancel(&self, turn: &TurnId) {
        _ = self
            .server
            .ask(agents::MOUNT, CANCEL, Select { turn_id: Some(turn.clone()), ..Select::default() })
            .await;
    }

    /// An editor that fails, or that picks what it was not offered, has denied the call.
    async fn ask(&self, editor: &Editor, session: &acp::SessionId, card: Box<Card>) {
        let Card { approval_id, turn_id, call_id, mount, op, arguments, why, choices, .. } = *card;
        let offered: Vec<_> =
            CHOICES.into_iter().filter(|(decision, ..)| choices.contains(decision)).collect();
        let options =
            offered.iter().map(|&(_, id, name, kind)| acp::PermissionOption::new(id, name, kind)).collect();
        let shown = vec![format!("{why}\n\n{}", mountbus_actors::fenced(&format!("{arguments:#}"))).into()];
        let call = acp::ToolCallUpdateFields::new()
            .title(format!("{mount} {op}"))
            .content(shown)
            .raw_input(arguments);
        let question = acp::RequestPermissionRequest::new(
            session.clone(),
            acp::ToolCallUpdate::new(call_id, call),
            options,
        );
        let picked = match editor.send_request(question).block_task().await.map(|answer| answer.outcome) {
            Ok(acp::RequestPermissionOutcome::Cancelled) => return self.cancel(&turn_id).await,
            Ok(acp::RequestPermissionOutcome::Selected(picked)) => {
                offered.iter().find(|(_, id, ..)| **id == *picked.option_id.0)
            }
            _ => None,
        };
        let decision = picked.map_or(Decision::Deny, |(decision, ..)| *decision);
        let answer = approvals::Answer { approval_id, decision, arguments: None };
        if self
            .server
            .ask(approvals::MOUNT, ANSWER, answer)
            .await
            .is_err_and(|error| error.code != Code::NoSuchCard)
        {
            self.cancel(&turn_id).await;
        }
    }
}

fn stop_reason(ending: Ending) -> Result<StopReason> {
    match ending.reason {
        Reason::Complete => Ok(StopReason::EndTurn),
        Reason::Cancelled => Ok(StopReason::Cancelled),
        Reason::Length => Ok(StopReason::MaxTokens),
        Reason::StepLimit => Ok(StopReason::MaxTurnRequests),
        Reason::Interrupted | Reason::Error => {
            Err(ending.error.clone().unwrap_or_else(|| Error::new(Code::Unavailable, ending)))
        }
    }
}
