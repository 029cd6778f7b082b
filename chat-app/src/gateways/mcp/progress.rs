//! Progress notifications, for a caller who has asked for them.

use rmcp::{
    Peer, RoleServer,
    model::{ProgressNotificationParam, ProgressToken},
    service::RequestContext,
};

pub struct Progress<'a> {
    peer: &'a Peer<RoleServer>,
    token: Option<ProgressToken>,
    reported: u32,
}

impl<'a> Progress<'a> {
    pub fn of(request: &'a RequestContext<RoleServer>) -> Self {
        Self { peer: &request.peer, token: request.meta.get_progress_token(), reported: 0 }
    }

    pub async fn report(&mut self, message: &str) {
        let Some(token) = self.token.clone() else { return };
        self.reported += 1;
        _ = self
            .peer
            .notify_progress(
                ProgressNotificationParam::new(token, self.reported.into()).with_message(message),
            )
            .await;
    }
}
