use std::{
    fs::{self, OpenOptions},
    io::Write,
    path::PathBuf,
    time::Duration,
};

use mountbus::{Call, Result, actor};

use crate::stock::{Lot, Shelf};

/// How long the supplier takes to answer.
const ON_THE_PHONE: Duration = Duration::from_millis(400);

/// Its purchases outlive the shop's process, as a real supplier's would.
pub struct Supplier {
    pub ledger: PathBuf,
}

/// The shop's supplier, and what has been bought from it.
#[actor]
impl Supplier {
    /// Buys a lot, which is delivered at once. It cannot be taken back.
    #[op(write)]
    async fn buy(&mut self, lot: Lot, call: &Call) -> Result<Shelf, Box<dyn std::error::Error>> {
        let _: Shelf = call.bus().ask("shop.stock", "look_up", lot.item.clone()).await?;
        tokio::time::sleep(ON_THE_PHONE).await;
        let line = format!("{} × {}\n", lot.quantity, lot.item);
        OpenOptions::new().create(true).append(true).open(&self.ledger)?.write_all(line.as_bytes())?;
        tokio::time::sleep(ON_THE_PHONE).await;
        Ok(call.bus().ask("shop.stock", "restock", lot).await?)
    }

    #[snapshot]
    fn purchases(&self) -> Vec<String> {
        fs::read_to_string(&self.ledger).unwrap_or_default().lines().map(String::from).collect()
    }
}
