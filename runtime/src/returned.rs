//! Tells a `Result`, under any alias, from a plain value: an inherent method is chosen before a trait's.

use std::{any::Any, fmt::Display};

use mountbus_protocol::{Error, Result};

pub struct Returned<T>(pub T);

impl<T, E> Returned<Result<T, E>> {
    /// The error keeps its code if it is ours, and is otherwise quoted.
    pub fn into_result(self) -> Result<T>
    where
        E: Display + 'static,
    {
        self.0.map_err(|error| match (&error as &dyn Any).downcast_ref::<Error>() {
            Some(ours) => ours.clone(),
            None => Error::failed(format_args!("{error:#}")),
        })
    }
}

pub trait Plain<T> {
    fn into_result(self) -> Result<T>;
}

impl<T> Plain<T> for Returned<T> {
    fn into_result(self) -> Result<T> {
        Ok(self.0)
    }
}
