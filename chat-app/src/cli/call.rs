use std::process::ExitCode;

use clap::Args;
use mountbus::{Client, Code, Error, Mount, Result, protocol::Answer};
use serde_json::{Value, value::RawValue};

use super::{
    Interrupts,
    follow::{follow, report},
    input::read_if_dash,
    output::{print, print_json},
};

#[derive(Args)]
pub struct Call {
    /// The mount, which `mountbus ls` lists
    mount: String,
    /// The op. `mountbus call MOUNT '$introspect'` lists them
    op: String,
    /// The payload. A - stands for standard input
    #[arg(
        value_name = "JSON",
        default_value = "null",
        allow_negative_numbers = true,
        hide_default_value = true
    )]
    payload: String,
}

impl Call {
    pub fn may_reach_a_server(&self) -> bool {
        self.op == "$prompt" || Mount::parse(&self.mount).is_ok_and(|mount| mount.is_within("mcp"))
    }

    pub fn read_input(&mut self) -> Result<()> {
        read_if_dash(&mut self.payload)
    }

    /// Prints a reply's payload, or a stream's frames, a line each.
    pub async fn run(self, client: &Client, interrupts: &mut Interrupts) -> Result<ExitCode> {
        let payload: &RawValue = serde_json::from_str(&self.payload).map_err(|cause| {
            Error::new(
                Code::BadPayload,
                format_args!("the payload is not JSON: {cause}; text needs its own quotes, as in '\"text\"'"),
            )
        })?;
        let exchange = client.send(&self.mount, &self.op, payload).await?;
        let id = exchange.id.clone();
        let show = |answer: &Answer| match answer {
            Answer::Reply(reply) => {
                print_json(&serde_json::from_str::<Value>(reply.get()).map_err(Error::failed)?)
            }
            Answer::Error(_) => Ok(()),
            Answer::Ack(_) | Answer::Activity(_) => print(&(answer.to_json(Some(&id)) + "\n")),
        };
        follow(client, interrupts, &self.mount, exchange, None, show).await.map(|ending| report(&ending))
    }
}
