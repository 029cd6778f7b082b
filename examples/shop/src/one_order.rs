//! `shop.orders.2` and the like. Each is mounted when it is first called, and unmounted when idle.

use mountbus::{Bus, Code, Error, Result, Scope, actor};

use crate::orders::{Order, Refund};

pub struct OneOrder {
    id: u64,
    bus: Bus,
}

/// One of the shop's orders.
#[actor]
impl OneOrder {
    pub async fn load(id: String, scope: Scope) -> Result<Self> {
        let order = Self { id: id.parse().map_err(|_| unknown(&id))?, bus: scope.bus().clone() };
        order.details().await?;
        Ok(order)
    }

    /// Refunds this order in full.
    #[op(write)]
    async fn refund(&self) -> Result<Order> {
        self.bus.ask("shop.orders", "refund", Refund { order: self.id }).await
    }

    #[snapshot]
    async fn details(&self) -> Result<Order> {
        let found: Option<Order> = self.bus.ask("shop.orders", "find", self.id).await?;
        found.ok_or_else(|| unknown(self.id))
    }
}

fn unknown(id: impl std::fmt::Display) -> Error {
    Error::new(Code::NoSuchMount, format_args!("there is no order {id}"))
}
