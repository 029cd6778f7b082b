use mountbus::{Call, Error, Result, actor};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::stock::Lot as NewOrder;
use crate::stock::{Lot, Shelf};

#[derive(Default)]
pub struct Orders {
    orders: Vec<Order>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    id: u64,
    item: String,
    quantity: u32,
    total_cents: u64,
    status: Status,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    WaitingForStock,
    Shipped,
    Refunded,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Refund {
    /// The order's id.
    pub order: u64,
}

#[derive(Serialize)]
struct Overview<'a> {
    backlog: Vec<Order>,
    latest: &'a [Order],
}

/// The shop's orders, and the backlog of those that wait for stock.
#[actor]
impl Orders {
    /// Orders waiting for stock, the oldest first.
    #[op(read)]
    fn backlog(&self) -> Vec<Order> {
        self.orders.iter().filter(|order| order.status == Status::WaitingForStock).cloned().collect()
    }

    /// Places an order, and ships it if it is in stock.
    #[op(write)]
    async fn place(&mut self, NewOrder { item, quantity }: NewOrder, call: &Call) -> Result<Order> {
        if quantity == 0 {
            return Err(Error::failed("an order is for at least one item"));
        }
        let shelf: Shelf = call.bus().ask("shop.stock", "look_up", item.clone()).await?;
        let (id, total_cents) = (self.orders.len() as u64 + 1, shelf.price_cents * u64::from(quantity));
        let order =
            self.orders.push_mut(Order { id, item, quantity, total_cents, status: Status::WaitingForStock });
        order.try_to_ship(call).await?;
        Ok(order.clone())
    }

    /// Ships every waiting order that is now in stock.
    #[op(write)]
    async fn ship(&mut self, call: &Call) -> Result<()> {
        for order in self.orders.iter_mut().filter(|order| order.status == Status::WaitingForStock) {
            order.try_to_ship(call).await?;
        }
        Ok(())
    }

    /// Refunds an order in full.
    #[op(write)]
    fn refund(&mut self, Refund { order: id }: Refund) -> Result<Order> {
        match self.orders.iter_mut().find(|order| order.id == id) {
            None => Err(Error::failed(format_args!("there is no order {id}"))),
            Some(order) if order.status == Status::Refunded => {
                Err(Error::failed(format_args!("order {id} has been refunded already")))
            }
            Some(order) => {
                order.status = Status::Refunded;
                Ok(order.clone())
            }
        }
    }

    #[op(read, internal)]
    fn find(&self, id: u64) -> Option<Order> {
        self.orders.iter().find(|order| order.id == id).cloned()
    }

    #[snapshot]
    fn overview(&self) -> Overview<'_> {
        Overview { backlog: self.backlog(), latest: &self.orders[self.orders.len().saturating_sub(10)..] }
    }
}

impl Order {
    async fn try_to_ship(&mut self, call: &Call) -> Result<()> {
        if call
            .bus()
            .ask("shop.stock", "take", Lot { item: self.item.clone(), quantity: self.quantity })
            .await?
        {
            self.status = Status::Shipped;
        }
        Ok(())
    }
}
