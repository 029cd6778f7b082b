//! `system.browsers` signs browsers in and out. It answers the holder of the token, and never a page.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Op;

pub const MOUNT: &str = "system.browsers";

pub const INVITE: Op<(), Invitation> = Op::new("invite");
pub const SIGN_OUT: Op<(), SignedOut> = Op::new("sign_out");

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Invitation {
    /// Opening `/?code=CODE` signs a browser in. It works once, within fifteen minutes.
    pub code: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SignedOut {
    pub browsers: usize,
}
