//! MCP's methods, for one caller.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures::{FutureExt, Stream, StreamExt, stream};
use mountbus_protocol::{
    builtin::SNAPSHOT,
    mounts::{self, Change, List},
};
use mountbus_runtime::{Bus, Code, Error, Mount, Streamed};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
        ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Resource, ResourceContents,
        ResourceTemplate, ServerCapabilities, ServerConfig, SubscriptionFilter,
    },
    service::{NotificationContext, RequestContext, SubscriptionContext},
};
use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

use super::{chats, tools};
use crate::gateways::exchange::ask;

const SCHEME: &str = "mountbus://";
const JSON: &str = "application/json";
/// Changes to the tree that come this close together are announced as one.
const SETTLING: Duration = Duration::from_millis(100);
const INSTRUCTIONS: &str = "The parts of a running program, each at an address called its mount. A tool named \
    MOUNT__OP calls an op, and a resource shows a mount's state now. To ask a mount's own agent, use chat_open and \
    then chat_write.";

type Context = RequestContext<RoleServer>;
type Answer<T> = Result<T, ErrorData>;

pub struct Handler {
    bus: Bus,
    /// The lists hold only this mount and those beneath it.
    under: Option<Mount>,
    announcing: OnceLock<AbortOnDropHandle<()>>,
    /// Ends the session if its token is revoked.
    _watching: Option<Arc<AbortOnDropHandle<()>>>,
}

impl Handler {
    pub fn new(bus: Bus, under: Option<Mount>, watching: Option<Arc<AbortOnDropHandle<()>>>) -> Self {
        Self { bus, under, announcing: OnceLock::new(), _watching: watching }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let tools = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        ServerConfig::new(tools.enable_resources().enable_resources_list_changed().build())
            .with_server_info(Implementation::new("mountbus", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(&self, page: Option<PaginatedRequestParams>, _: Context) -> Answer<ListToolsResult> {
        let skipped = page.and_then(|page| page.cursor).map_or(Ok(0), |cursor| cursor.parse::<u32>());
        let skipped =
            skipped.map_err(|_| ErrorData::invalid_params("the cursor is not one of this server's", None))?;
        let (ops, next) = tools::page(&self.bus, self.under.as_ref(), skipped as usize).await;
        let chats = if skipped == 0 { chats::tools() } else { Vec::new() };
        Ok(ListToolsResult {
            next_cursor: next.map(|next| next.to_string()),
            ..ListToolsResult::with_all_items([chats, ops].concat())
        })
    }

    async fn call_tool(&self, call: CallToolRequestParams, context: Context) -> Answer<CallToolResponse> {
        let (name, arguments) = (&*call.name, call.arguments.unwrap_or_default().into());
        let called = match tools::named(&self.bus, name) {
            Some((mount, op)) => tools::call(&self.bus, mount, op, arguments, &context).boxed(),
            None => chats::call(&self.bus, self.under.as_ref(), name, arguments, &context)
                .ok_or_else(|| ErrorData::invalid_params(format!("there is no tool `{name:.100}`"), None))?,
        };
        let cancelled = || Err(Error::new(Code::Cancelled, "the call was cancelled"));
        let result = context.ct.run_until_cancelled(called).await.unwrap_or_else(cancelled);
        // As a result, so that the model that has called gets to read it.
        let failed = |error: Error| {
            CallToolResult::error(vec![ContentBlock::text(format!("{}: {error}", error.code))])
        };
        Ok(result.unwrap_or_else(failed).into())
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListResourcesResult> {
        let cursor = page.and_then(|page| page.cursor).map(Mount::try_from).transpose().map_err(refusal)?;
        let query = List { under: self.under.clone(), cursor, limit: Some(1000), ..List::default() };
        let page = ask(&self.bus, mounts::MOUNT, mounts::LIST, query).await.map_err(refusal)?;
        let resources =
            page.mounts.into_iter().filter(|entry| self.bus.caller().reaches(&entry.mount)).map(|entry| {
                let resource = Resource::new(format!("{SCHEME}{}", entry.mount), &*entry.mount);
                resource.with_description(entry.description).with_mime_type(JSON)
            });
        let next_cursor = page.next.map(|next| next.to_string());
        Ok(ListResourcesResult { next_cursor, ..ListResourcesResult::with_all_items(resources.collect()) })
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Answer<ListResourceTemplatesResult> {
        let any = ResourceTemplate::new(format!("{SCHEME}{{mount}}"), "snapshot").with_mime_type(JSON);
        Ok(ListResourceTemplatesResult::with_all_items(vec![
            any.with_description("The state of any mount, as it is now."),
        ]))
    }

    async fn read_resource(
        &self,
        ReadResourceRequestParams { uri, .. }: ReadResourceRequestParams,
        _: Context,
    ) -> Answer<ReadResourceResponse> {
        let mount = uri.strip_prefix(SCHEME).ok_or_else(|| {
            ErrorData::resource_not_found(format!("a resource's address is {SCHEME}MOUNT"), None)
        })?;
        let tree = ask(&self.bus, mount, SNAPSHOT, ()).await.map_err(refusal)?.snapshot_tree;
        let text = serde_json::to_string(&tree).expect("it has just been read as JSON");
        Ok(ReadResourceResult::new(vec![ResourceContents::text(text, uri).with_mime_type(JSON)]).into())
    }

    async fn on_initialized(&self, NotificationContext { peer, .. }: NotificationContext<RoleServer>) {
        let announcing =
            changes(self.bus.clone()).await.for_each(move |()| {
                let peer = peer.clone();
                async move {
                    _ = (peer.notify_tool_list_changed().await, peer.notify_resource_list_changed().await)
                }
            });
        _ = self.announcing.set(AbortOnDropHandle::new(tokio::spawn(announcing)));
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().resources_list_changed().build())
    }

    async fn listen(&self, context: SubscriptionContext) -> Answer<()> {
        let sink = context.sink();
        let announcing = changes(self.bus.clone()).await.for_each(move |()| async move {
            _ = (sink.notify_tool_list_changed().await, sink.notify_resource_list_changed().await);
        });
        tokio::select! { () = announcing => {}, () = context.cancelled() => {} }
        Ok(())
    }
}

/// An item each time that the mounts which the caller reaches have changed.
async fn changes(bus: Bus) -> impl Stream<Item = ()> + Send {
    let events = bus.subscribe::<Change>(mounts::MOUNT).await.ok();
    stream::unfold((bus, events), async |(bus, events): (Bus, Option<Streamed<(), Change>>)| {
        _ = events?.next().await?;
        tokio::time::sleep(SETTLING).await;
        // A new subscription has no backlog to fall behind on.
        let events = bus.subscribe(mounts::MOUNT).await.ok();
        Some(((), (bus, events)))
    })
}

fn refusal(error: Error) -> ErrorData {
    let (message, data) = (error.message, Some(json!({"code": error.code})));
    match error.code {
        Code::NoSuchMount => ErrorData::resource_not_found(message, data),
        Code::BadMount | Code::Forbidden => ErrorData::invalid_params(message, data),
        _ => ErrorData::internal_error(message, data),
    }
}
