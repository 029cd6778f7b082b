//! Replies that every node has a part of. They are merged as JSON, so that a field added to one needs nothing here.

use std::collections::{BTreeMap, VecDeque};

use futures::future::join_all;
use mountbus_protocol::{Answer, Request, sessions::List};
use mountbus_runtime::{Code, Error, Result, nats::Member};
use serde_json::{Map, Value, json};
use tokio::time::timeout;

use super::{
    roster::up,
    sharing::{Asked, PATIENCE, first},
};
use crate::session_state::summary::page_size;

/// A node, which is this one if it has no `member`.
struct Source {
    name: String,
    member: Option<Member>,
}

fn sources(asked: &Asked) -> impl Iterator<Item = Source> + use<> {
    let others =
        up(&asked.node).into_iter().map(|member| Source { name: member.name.clone(), member: Some(member) });
    [Source { name: asked.node.name().into(), member: None }].into_iter().chain(others)
}

/// This node's error is the caller's. Another's only leaves that node out.
async fn part(asked: &Asked, source: &Source, request: &Request) -> Result<Option<Value>> {
    let answer = first(asked.send(source.member.as_ref(), request));
    let answer =
        if source.member.is_some() { timeout(PATIENCE, answer).await.ok() } else { Some(answer.await) };
    match answer {
        Some((Answer::Reply(reply), _)) => serde_json::from_str(reply.get()).map(Some).map_err(Error::failed),
        Some((Answer::Error(error), _)) if source.member.is_none() => Err(error),
        _ => Ok(None),
    }
}

fn with_missing(mut reply: Value, mut down: Vec<String>) -> Value {
    if !down.is_empty() {
        down.sort();
        reply["down"] = down.into();
    }
    reply
}

/// Lists are joined, and counts added up.
pub async fn sum(asked: Asked) -> Result<Value> {
    let (sources, mut down, mut total) = (Vec::from_iter(sources(&asked)), asked.down(), Value::Null);
    let parts = join_all(sources.iter().map(|source| part(&asked, source, &asked.request))).await;
    for (source, part) in sources.into_iter().zip(parts) {
        match part? {
            Some(part) => add(&mut total, part),
            None => down.push(source.name),
        }
    }
    Ok(with_missing(total, down))
}

fn add(total: &mut Value, part: Value) {
    match (total, part) {
        (Value::Object(total), Value::Object(part)) => {
            part.into_iter().for_each(|(key, part)| add(total.entry(key).or_insert(Value::Null), part));
        }
        (Value::Array(total), Value::Array(part)) => total.extend(part),
        (Value::Number(total), Value::Number(part)) => {
            *total = total.as_u64().into_iter().chain(part.as_u64()).sum::<u64>().into();
        }
        (Value::Bool(total), Value::Bool(part)) => *total |= part,
        (total, part) => *total = part,
    }
}

/// Each node that has more, with its own cursor, which is null at its start.
type Cursor = BTreeMap<String, Value>;

struct Page {
    source: Source,
    from: Value,
    items: VecDeque<Value>,
    /// Where the rest begins, if there is more.
    next: Option<Value>,
    /// The reply's other fields.
    rest: Value,
}

/// The most recently prompted of all the nodes' pages.
pub async fn page(asked: Asked, field: &'static str) -> Result<Value> {
    let unfit = |cause: serde_json::Error| {
        Error::new(
            Code::BadPayload,
            format_args!("the payload does not fit the op: {:.500}", cause.to_string()),
        )
    };
    let payload = asked.request.payload.as_ref().map_or("{}", |payload| payload.get());
    let query =
        serde_json::from_str::<Option<Map<String, Value>>>(payload).map_err(unfit)?.unwrap_or_default();
    let among: List = serde_json::from_value(query.clone().into()).map_err(unfit)?;
    let (limit, cursor) =
        (page_size(&among), among.cursor.as_deref().map(serde_json::from_str::<Cursor>).transpose());
    let cursor =
        cursor.map_err(|_| Error::new(Code::BadPayload, "`cursor` must be the `next` of the page before"))?;
    let pager = Pager { asked: &asked, query: &query, field };

    let starts = sources(&asked).filter_map(|source| {
        let from = cursor.as_ref().map_or(Some(Value::Null), |cursor| cursor.get(&source.name).cloned())?;
        Some(pager.fetch(source, from, limit))
    });
    let (mut down, mut pages) = (asked.down(), Vec::new());
    for fetched in join_all(starts.collect::<Vec<_>>()).await {
        fetched?.map_or_else(|name| down.push(name), |page| pages.push(page));
    }

    // Only a node can say where the rest of its page begins, so one that is cut short is asked for just its share.
    let mut shares = vec![0; pages.len()];
    for _ in 0..limit {
        latest(&pages, |place| shares[place]).into_iter().for_each(|place| shares[place] += 1);
    }
    let cuts = pages.into_iter().zip(shares).map(|(page, share)| pager.cut(page, share));
    let mut pages = Vec::new();
    for cut in join_all(cuts.collect::<Vec<_>>()).await {
        cut?.map_or_else(|name| down.push(name), |page| pages.push(page));
    }

    let mut items = Vec::new();
    while let Some(place) = latest(&pages, |_| 0) {
        items.extend(pages[place].items.pop_front());
    }
    let (mut reply, mut next) = (json!({}), Cursor::new());
    for page in pages {
        add(&mut reply, page.rest);
        next.extend(page.next.map(|cursor| (page.source.name, cursor)));
    }
    reply[field] = items.into();
    if !next.is_empty() {
        reply["next"] = json!(next).to_string().into();
    }
    Ok(with_missing(reply, down))
}

/// The page whose next item, after those `taken`, was prompted last.
fn latest(pages: &[Page], taken: impl Fn(usize) -> usize) -> Option<usize> {
    let time = |item: &Value| item.get("session").unwrap_or(item)["updatedAt"].as_u64();
    let heads = pages
        .iter()
        .enumerate()
        .filter_map(|(place, page)| Some((time(page.items.get(taken(place))?), place)));
    heads.max().map(|(_, place)| place)
}

struct Pager<'a> {
    asked: &'a Asked,
    query: &'a Map<String, Value>,
    field: &'static str,
}

impl Pager<'_> {
    /// The inner error names a node that did not answer.
    async fn fetch(&self, source: Source, from: Value, limit: usize) -> Result<Result<Page, String>> {
        let (Request { to, op, .. }, mut query) = (&self.asked.request, self.query.clone());
        query.extend([("cursor".into(), from.clone()), ("limit".into(), limit.into())]);
        let Some(mut reply) = part(self.asked, &source, &self.asked.aside(to, op, query)).await? else {
            return Ok(Err(source.name));
        };
        let mut items: VecDeque<Value> =
            serde_json::from_value(reply[self.field].take()).map_err(Error::failed)?;
        items.iter_mut().for_each(|item| self.mark(item, &source));
        Ok(Ok(Page {
            source,
            from,
            items,
            next: reply.as_object_mut().and_then(|reply| reply.remove("next")),
            rest: reply,
        }))
    }

    async fn cut(&self, page: Page, share: usize) -> Result<Result<Page, String>> {
        match share {
            _ if share == page.items.len() => Ok(Ok(page)),
            0 => Ok(Ok(Page {
                items: VecDeque::new(),
                next: Some(page.from.clone()),
                rest: json!({}),
                ..page
            })),
            _ => self.fetch(page.source, page.from, share).await,
        }
    }

    fn mark(&self, item: &mut Value, source: &Source) {
        let session = if item.get("session").is_some() { &mut item["session"] } else { item };
        session["node"] = source.name.as_str().into();
        if let Some(id) = session["sessionId"].as_str().filter(|_| source.member.is_some()) {
            self.asked
                .sessions
                .owners
                .insert((self.asked.bus.caller().user.clone(), id.into()), source.name.clone());
        }
    }
}
