use std::collections::BTreeMap;

use mountbus::{Call, Error, Result, actor};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub struct Stock {
    shelves: BTreeMap<String, Shelf>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Shelf {
    pub on_hand: u32,
    pub price_cents: u64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Lot {
    pub item: String,
    pub quantity: u32,
}

impl Default for Stock {
    fn default() -> Self {
        let shelves = [("cup", 40, 650), ("kettle", 1, 4900), ("teapot", 12, 2400)];
        Self {
            shelves: shelves
                .map(|(item, on_hand, price_cents)| (item.into(), Shelf { on_hand, price_cents }))
                .into(),
        }
    }
}

/// What is on the shelves, and its price.
#[actor]
impl Stock {
    /// The stock and price of one item.
    #[op(read)]
    fn look_up(&mut self, item: String) -> Result<Shelf> {
        self.shelf(&item).copied()
    }

    /// Takes a lot off its shelf, if all of it is there. Returns whether it was.
    #[op(write)]
    fn take(&mut self, lot: Lot) -> Result<bool> {
        let shelf = self.shelf(&lot.item)?;
        Ok(shelf.on_hand.checked_sub(lot.quantity).map(|left| shelf.on_hand = left).is_some())
    }

    /// Puts a delivery on its shelf, and ships the orders that were waiting for it.
    #[op(write)]
    fn restock(&mut self, lot: Lot, call: &Call) -> Result<Shelf> {
        let shelf = self.shelf(&lot.item)?;
        shelf.on_hand = shelf.on_hand.saturating_add(lot.quantity);
        // Told, not asked: shipping calls back into this actor.
        call.bus().tell("shop.orders", "ship", ())?;
        Ok(*shelf)
    }

    #[snapshot]
    fn shelves(&self) -> &BTreeMap<String, Shelf> {
        &self.shelves
    }

    fn shelf(&mut self, item: &str) -> Result<&mut Shelf> {
        self.shelves
            .get_mut(item)
            .ok_or_else(|| Error::failed(format_args!("the shop does not sell {item:?}")))
    }
}
