//! `kill -9`, on the shop. Its supplier's ledger is a file, so every purchase can be counted.

use mountbus_tests::{Provider, Script, Server, column};

use super::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Moment {
    Started,
    WhileAdvising,
    AtTheGate,
    Approved,
    BeforeThePurchase,
    AfterThePurchase,
    BeforeTheLink,
    Complete,
}

struct Shop {
    provider: Provider,
    folder: Folder,
}

impl Shop {
    async fn open(&self) -> (Server, Link) {
        let server = self.folder.host("shop", &["--base-url", &self.provider.url, "--model", "small"]).await;
        let link = server.link().await;
        (server, link)
    }

    fn purchases(&self) -> String {
        std::fs::read_to_string(self.folder.path("purchases.txt")).unwrap_or_default()
    }

    /// Takes the run as far as the moment.
    async fn until(&self, moment: Moment, link: &Link, run: &Value) {
        match moment {
            Moment::Started => return,
            Moment::WhileAdvising => {
                return eventually("the model", async || !self.provider.requests().is_empty()).await;
            }
            Moment::AtTheGate => return drop(rests(link, run, "waiting").await),
            _ => drop(decide(link, run, true).await),
        }
        let is_there = async || match moment {
            Moment::BeforeThePurchase => self.folder.read("runs").contains(r#""inDoubt":true"#),
            Moment::AfterThePurchase => !self.purchases().is_empty(),
            Moment::BeforeTheLink => progress(link, run).await["steps"][3]["state"] == "done",
            Moment::Complete => progress(link, run).await["state"] == "complete",
            _ => true,
        };
        // A slow machine may miss a moment, and then kills at a later one.
        eventually("the moment", async || {
            is_there().await || progress(link, run).await["state"] == "complete"
        })
        .await;
    }

    /// As a person would: approves once, and looks in the ledger when asked whether the purchase was made.
    async fn see_through(&self, link: &Link, run: &Value) -> Value {
        loop {
            eventually("the run to rest", async || progress(link, run).await["state"] != "running").await;
            let now = progress(link, run).await;
            match text(&now["state"]) {
                "waiting" => drop(decide(link, run, true).await),
                "unknown" => {
                    assert_eq!(column(&escalations(link).await, "step"), json!(["purchase"]));
                    control(link, run, if self.purchases().is_empty() { "retry" } else { "skip" }).await;
                }
                _ => return now,
            }
        }
    }
}

#[tokio::test]
async fn killed_at_any_step_the_run_ends_the_same_and_buys_once() {
    use Moment::*;
    let mut asked = 0;
    for moment in [
        Started,
        WhileAdvising,
        AtTheGate,
        Approved,
        BeforeThePurchase,
        AfterThePurchase,
        BeforeTheLink,
        Complete,
    ] {
        let shop = Shop { provider: Provider::start().await, folder: Folder::empty() };
        shop.provider.improvise(|_| Script::says("Yes."));
        if moment == WhileAdvising {
            shop.provider.will(Script::stream().token("N").hang());
        }
        let (server, link) = shop.open().await;
        let start = json!({"task": "restock", "project": "shop", "input": {"item": "kettle", "quantity": 5}});
        let run = link.ask(RUNS, "start", start).await;
        shop.until(moment, &link, &run).await;
        server.kill().await;

        let (_server, link) = shop.open().await;
        let run = shop.see_through(&link, &run).await;
        assert_eq!(shop.purchases(), "5 × kettle\n", "{moment:?}");
        assert_eq!(
            json!([run["state"], column(&run["gates"], "question"), column(&run["links"], "url")]),
            json!(["complete", ["Buy 5 × kettle? Yes."], ["?mount=shop.supplier&project=shop"]]),
            "{moment:?}"
        );
        asked += run["controls"].as_array().unwrap().len();
    }
    assert!(asked > 0, "no kill fell inside the purchase");
}

#[tokio::test]
async fn killed_during_its_agents_write_a_run_asks_a_person() {
    let shop = Shop { provider: Provider::start().await, folder: Folder::empty() };
    let settings = "tools.mounts = 'shop.*'\napprovals.allow = 'shop.*'\ntasks.job.steps = [{ name = 'purchase', ask = 'Buy.' }]";
    shop.folder.write("config.toml", settings);
    shop.provider.will(Script::calls(&[("shop_supplier__buy", json!({"item": "cup", "quantity": 2}))]));
    let (server, link) = shop.open().await;
    let run = start(&link).await;
    eventually("the purchase", async || !shop.purchases().is_empty()).await;
    server.kill().await;

    let (_server, link) = shop.open().await;
    assert_eq!(shop.see_through(&link, &run).await["state"], "complete");
    assert_eq!(shop.purchases(), "2 × cup\n");
}
