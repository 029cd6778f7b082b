//! Values on their way between actors. They become JSON only when the two ends disagree on the type.

use std::any::Any;

use mountbus_protocol::{Code, Error, Result};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::streamed::{AnyStream, Streamed, typed};

pub trait AnyValue: Any + Send {
    fn to_json(&self) -> Result<Box<RawValue>>;
}

impl<T: Serialize + Send + 'static> AnyValue for T {
    fn to_json(&self) -> Result<Box<RawValue>> {
        serde_json::value::to_raw_value(self).map_err(not_json)
    }
}

pub(crate) fn not_json(cause: serde_json::Error) -> Error {
    Error::failed(format_args!("the value cannot be written as JSON: {cause}"))
}

pub struct Packet(Box<dyn AnyValue>);

pub enum Output {
    Value(Packet),
    Stream(Box<dyn AnyStream>),
}

impl Output {
    #[inline]
    pub(crate) fn into_reply<T: DeserializeOwned + 'static>(self) -> Result<T> {
        match self {
            Self::Value(value) => value.into_reply(),
            Self::Stream(_) => {
                Err(Error::new(Code::BadPayload, "the op answers with a stream; call it with `stream`"))
            }
        }
    }

    pub(crate) fn into_stream<A: DeserializeOwned + 'static, T: DeserializeOwned + Send + 'static>(
        self,
    ) -> Result<Streamed<A, T>> {
        match self {
            Self::Stream(stream) => typed(stream),
            Self::Value(_) => {
                Err(Error::new(Code::BadPayload, "the op answers with one value; call it with `ask`"))
            }
        }
    }
}

impl Packet {
    pub(crate) fn new(value: impl Serialize + Send + 'static) -> Self {
        Self(Box::new(value))
    }

    /// The value itself, if it is a `T`.
    pub(crate) fn downcast<T: 'static>(self) -> Result<T, Self> {
        if !(&*self.0 as &dyn Any).is::<T>() {
            return Err(self);
        }
        Ok(*(self.0 as Box<dyn Any>).downcast().expect("the type was just checked"))
    }

    pub(crate) fn into_json(self) -> Result<Box<RawValue>> {
        self.downcast().or_else(|packet| packet.0.to_json())
    }

    pub fn into_payload<T: DeserializeOwned + 'static>(self) -> Result<T> {
        self.decode("the payload does not fit the op")
    }

    pub(crate) fn into_reply<T: DeserializeOwned + 'static>(self) -> Result<T> {
        self.decode("the answer does not fit the type that the caller asked for")
    }

    fn decode<T: DeserializeOwned + 'static>(self, complaint: &str) -> Result<T> {
        self.downcast().or_else(|packet| from_json(packet.into_json()?.get(), complaint))
    }
}

pub(crate) fn from_json<T: DeserializeOwned>(json: &str, complaint: &str) -> Result<T> {
    // Leaving the payload out means leaving every field out.
    let has_no_fields =
        || serde_json::from_str::<T>("{}").is_err_and(|cause| cause.to_string().starts_with("invalid"));
    serde_json::from_str(json).or_else(|_| {
        let json = if json == "null" && !has_no_fields() { "{}" } else { json };
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|cause| {
            let cause = cause.to_string();
            let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
            Error::new(Code::BadPayload, format_args!("{complaint}: {cause:.500}"))
        })
    })
}
