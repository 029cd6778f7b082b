//! Values and closures as mounts, with no actor to write.

use std::{any::TypeId, collections::HashMap, fmt::Display, sync::Arc, time::Duration};

use futures::{
    FutureExt,
    future::{BoxFuture, LocalBoxFuture, ready},
};
use mountbus_protocol::{Effect, Result, builtin::OpDescription};
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{
    Value,
    value::{RawValue, to_raw_value},
};

use crate::{
    Bus, Call, Scope, actor,
    class::{NoPayload, written},
    packet::{from_json, not_json},
    returned::Returned,
};

const DEADLINE: Duration = Duration::from_secs(30);

type Json = Box<RawValue>;
type Function = Box<dyn Fn(Json) -> LocalBoxFuture<'static, Result<Json>> + Send + Sync>;
type State = Box<dyn Fn() -> LocalBoxFuture<'static, Result<Value>> + Send + Sync>;

/// A mount about to be made of values and closures. They run on the mount's own thread.
#[must_use = "nothing is mounted until this is awaited"]
pub struct Exposing {
    bus: Bus,
    at: String,
    ops: Vec<OpDescription>,
    parts: Parts,
}

#[derive(Default)]
struct Parts {
    state: Option<State>,
    functions: HashMap<String, Function>,
}

impl Bus {
    /// Mounts a value, or closures.
    ///
    /// ```
    /// # use std::sync::{Arc, Mutex};
    /// # use mountbus_runtime::{Error, Runtime, protocol::Effect};
    /// # let runtime = Runtime::start()?;
    /// # let bus = runtime.bus();
    /// # let jobs = Arc::new(Mutex::new(vec!["backup"]));
    /// # runtime.block_on(async {
    /// bus.expose("app.version").value("1.4.2").await?;
    /// bus.expose("app.jobs").state(move || jobs.lock().unwrap().clone()).await?;
    /// bus.expose("app.text").op("parse", Effect::Read, "Reads a number.", async |text: String| text.parse::<u8>()).await?;
    ///
    /// assert_eq!(bus.ask::<_, u8, _>("app.text", "parse", "7").await?, 7);
    /// # Ok::<(), Error>(()) })?;
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// An actix actor that is already running is wrapped the same way. It stays on its own arbiter.
    ///
    /// ```
    /// # use mountbus_runtime::{Error, Runtime, protocol::Effect};
    /// use actix::{Actor, Context, Handler, Message};
    ///
    /// struct Tally(u64);
    /// struct Add(u64);
    /// # impl Actor for Tally { type Context = Context<Self>; }
    /// # impl Message for Add { type Result = u64; }
    /// # impl Handler<Add> for Tally {
    /// #     type Result = u64;
    /// #     fn handle(&mut self, Add(amount): Add, _: &mut Context<Self>) -> u64 { self.0 += amount; self.0 }
    /// # }
    /// # let runtime = Runtime::start()?;
    /// # let bus = runtime.bus();
    /// # actix::System::new().block_on(async {
    /// let tally = Tally(0).start();
    /// let shown = tally.clone();
    /// bus.expose("app.tally")
    ///     .op("add", Effect::Write, "Adds to the tally.", move |amount| tally.send(Add(amount)))
    ///     .state_with(move || shown.send(Add(0)))
    ///     .await?;
    ///
    /// assert_eq!(bus.ask::<_, u64, _>("app.tally", "add", 2).await?, 2);
    /// # Ok::<(), Error>(()) })?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn expose(&self, at: &str) -> Exposing {
        Exposing { bus: self.clone(), at: at.into(), ops: Vec::new(), parts: Parts::default() }
    }
}

impl Exposing {
    /// Its snapshot shows this. An `Arc` of an atomic or of a `Mutex` is shown as it is at that moment.
    pub fn value(self, value: impl Serialize + Send + Sync + 'static) -> Self {
        let value = Arc::new(value);
        self.state(move || value.clone())
    }

    /// Its snapshot shows what this returns.
    pub fn state<T: Serialize + 'static>(self, read: impl Fn() -> T + Send + Sync + 'static) -> Self {
        self.state_with(move || ready(Result::<T>::Ok(read())))
    }

    /// The same, for a closure that awaits or can fail.
    pub fn state_with<T: Serialize, E: Display + 'static, F: Future<Output = Result<T, E>> + 'static>(
        mut self,
        read: impl Fn() -> F + Send + Sync + 'static,
    ) -> Self {
        self.parts.state = Some(Box::new(move || {
            read()
                .map(|state| serde_json::to_value(Returned(state).into_result()?).map_err(not_json))
                .boxed_local()
        }));
        self
    }

    /// Adds an op. For one with no payload, the closure takes `()`.
    pub fn op<I, O, E, F>(
        mut self,
        name: &str,
        effect: Effect,
        description: &str,
        function: impl Fn(I) -> F + Send + Sync + 'static,
    ) -> Self
    where
        I: DeserializeOwned + JsonSchema + 'static,
        O: Serialize + JsonSchema,
        E: Display + 'static,
        F: Future<Output = Result<O, E>> + 'static,
    {
        let takes_nothing = TypeId::of::<I>() == TypeId::of::<()>();
        self.ops.push(OpDescription {
            name: name.into(),
            description: description.into(),
            effect,
            people_only: false,
            input_schema: if takes_nothing {
                schemars::schema_for!(NoPayload)
            } else {
                schemars::schema_for!(I)
            },
            output_schema: written::<O>(),
            item_schema: None,
        });
        let call = move |payload: Json| {
            let payload = if takes_nothing { RawValue::NULL } else { &*payload };
            let running = from_json(payload.get(), "the payload does not fit the op").map(&function);
            async move { to_raw_value(&Returned(running?.await).into_result()?).map_err(not_json) }
                .boxed_local()
        };
        self.parts.functions.insert(name.into(), Box::new(call));
        self
    }
}

impl IntoFuture for Exposing {
    type Output = Result<()>;
    type IntoFuture = BoxFuture<'static, Result<()>>;

    fn into_future(self) -> Self::IntoFuture {
        let (ops, parts) = (self.ops, Arc::new(self.parts));
        let factory = move |scope: Scope| {
            scope.declare(ops.clone(), DEADLINE);
            ready(Ok(Exposed(parts.clone())))
        };
        self.bus.mount_with(&self.at, factory).into_future()
    }
}

struct Exposed(Arc<Parts>);

/// A part of the program.
#[actor]
impl Exposed {
    #[declared_ops]
    async fn run(&self, payload: Json, call: &Call) -> Result<Json> {
        self.0.functions[call.op()](payload).await
    }

    #[snapshot]
    async fn state(&self) -> Result<Value> {
        match &self.0.state {
            Some(read) => read().await,
            None => Ok(Value::Null),
        }
    }
}
