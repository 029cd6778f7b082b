//! The site in a host's own server, behind the host's sign-in.

use mountbus::{Announcement, App, Call, Code, Visitor, actor, http::request::Parts, protocol::Effect};
use mountbus_tests::{CONFIG, Gate, Link, Nest, Outcome, assert_mentions, eventually, http_client};
use serde_json::{Value, json};

use super::{host, last_shown};
use crate::access::{ADMITTED, statuses};

struct Invoices;

#[actor]
impl Invoices {
    #[op(read)]
    fn owed(&self, call: &Call) -> Vec<&'static str> {
        let tenant: Option<String> = call.caller().claim("tenant");
        let all = [("north", "for kettles"), ("south", "for teapots")].into_iter();
        all.filter(|(owner, _)| Some(*owner) == tenant.as_deref()).map(|(_, invoice)| invoice).collect()
    }

    #[op(write)]
    fn forgive(&self) {}

    #[snapshot]
    fn overview(&self, call: &Call) -> Vec<&'static str> {
        self.owed(call)
    }
}

/// The host's own tokens are `user@tenant`.
fn recognise(request: &Parts) -> Option<Visitor> {
    let token = request.headers.get("authorization")?.to_str().ok()?.strip_prefix("Bearer ")?;
    let (user, tenant) = token.split_once('@')?;
    Some(Visitor::new(user).reaching(["shop.*"], Effect::Read).claim("tenant", tenant))
}

fn with_token(server: &Announcement, token: &str) -> Announcement {
    Announcement { token: token.into(), ..server.clone() }
}

#[tokio::test]
async fn the_page_and_both_links_work_wherever_the_site_is_nested() {
    let (app, model, _) = host(App::builder().token(" a-token-that-the-host-chose\n")).await;
    let nests = Nest::both(&app.site());
    for Nest { server, .. } in &nests {
        assert_eq!(server.token, "a-token-that-the-host-chose");
        for link in [Link::socket(server).await, Link::post(server)] {
            model.says("From the nest.");
            assert_eq!(link.turn(json!({"text": "hi"})).await.text, "From the nest.");
            let oversize = json!({"text": "x".repeat(17 << 20)});
            assert_eq!(link.refusal("system.agents", "$prompt", oversize).await.code, Code::TooLarge);
        }
        let get = |path: &str| http_client().get(format!("{}{path}", server.url));
        let bare = get("?mount=shop").send().await.unwrap();
        assert_eq!(bare.headers()["location"], "./chat/?mount=shop");
        let stranger = get("/").send().await.unwrap();
        assert_eq!(stranger.status(), 401);
        assert_mentions(&stranger.text().await.unwrap(), &["Sign in to the site"]);

        let signed_in = get(&format!("/?token={}&mount=shop", server.token)).send().await.unwrap();
        assert_eq!(signed_in.headers()["location"], "./?mount=shop");
        let cookie = signed_in.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
        let cookies = format!("other=1; {cookie}");
        assert_eq!(get("/").header("cookie", &cookies).send().await.unwrap().status(), 200);
        assert_eq!(statuses(server, "", &[("Cookie", &cookies)]).await, ADMITTED);
        assert_eq!(
            statuses(server, "", &[("Cookie", &cookies), ("Origin", "http://other.test")]).await,
            [403; 2]
        );
        assert_eq!(statuses(server, "", &[]).await, [401; 2]);
        assert_eq!(get("/styles/theme.css").send().await.unwrap().headers()["content-type"], "text/css");
    }
    app.shutdown().await;
    for Nest { server, .. } in &nests {
        assert_eq!(
            statuses(server, "", &[("Authorization", &format!("Bearer {}", server.token))]).await,
            [503; 2]
        );
    }
}

#[tokio::test]
async fn ops_and_snapshots_filter_by_the_claims_of_the_hosts_sign_in() {
    let (mut app, model, _) = host(App::builder().sign_in(async |request: Parts| recognise(&request))).await;
    app.bus().mount("shop.invoices", || Invoices).await.unwrap();
    let (own, nests) = (app.serve("127.0.0.1:0").unwrap(), Nest::both(&app.site()));
    for server in [&own, &nests[0].server, &nests[1].server] {
        let north = Link::socket(&with_token(server, "n@north")).await;
        let south = Link::post(&with_token(server, "s@south"));
        assert_eq!(north.ask("shop.invoices", "owed", Value::Null).await, json!(["for kettles"]));
        model.calls("shop.invoices", "owed", ()).says("Teapots.");
        let outcome = south.turn(json!({"text": "What is owed?", "target": "shop.invoices"})).await;
        assert_eq!(Outcome { usage: None, ..outcome }, Outcome::complete("Teapots."));
        let shown = serde_json::to_string(&model.requests()).unwrap();
        assert!(last_shown(&model).contains("for teapots") && !shown.contains("kettles"), "{shown}");

        assert_eq!(north.titles(json!({})).await, [""; 0]);
        assert_eq!(north.refusal("shop.invoices", "forgive", Value::Null).await.code, Code::Forbidden);
        let setting = json!({"key": "chat.target", "value": "shop.invoices"});
        assert_eq!(north.refusal(CONFIG, "set", setting).await.code, Code::Forbidden);
        assert_eq!(statuses(server, "", &[("Authorization", "Bearer unknown")]).await, [401; 2]);
        assert_eq!(statuses(server, "", &[("Authorization", "Bearer Local@north")]).await, [500; 2]);
    }
}

#[tokio::test]
async fn a_middleware_can_vouch_for_a_visitor_who_by_default_reaches_nothing() {
    let (app, ..) = host(App::builder()).await;
    app.bus().mount("shop.invoices", || Invoices).await.unwrap();
    for Nest { server, .. } in &Nest::both(&app.site()) {
        assert_eq!(
            http_client()
                .get(format!("{}/", server.url))
                .header("x-guest", "g")
                .send()
                .await
                .unwrap()
                .status(),
            200
        );
        let frame = json!({"id": 1, "to": "shop.invoices", "op": "owed"}).to_string();
        let answer = http_client().post(format!("{}/frames", server.url)).header("x-guest", "g").body(frame);
        assert_mentions(&answer.send().await.unwrap().text().await.unwrap(), &["no_such_mount"]);
    }
}

#[tokio::test]
async fn limits_put_on_the_owner_admit_nobody() {
    let limited = async |_| Some(Visitor::owner().reaching(["shop.*"], Effect::Read));
    let (mut app, ..) = host(App::builder().sign_in(limited)).await;
    assert_eq!(statuses(&app.serve("127.0.0.1:0").unwrap(), "", &[]).await, [500; 2]);
}

#[tokio::test]
async fn signing_out_of_the_host_closes_a_visitors_socket() {
    let signed_out = Gate::default();
    let gate = signed_out.clone();
    let sign_in = move |request: Parts| {
        let gate = gate.clone();
        async move { Some(recognise(&request)?.until(async move { gate.opened().await })) }
    };
    let (app, ..) = host(App::builder().sign_in(sign_in)).await;
    let (nests, mut clients) = (Nest::both(&app.site()), Vec::new());
    for Nest { server, .. } in &nests {
        clients.push(mountbus::Client::connect(&with_token(server, "n@north")).await.unwrap());
    }
    assert!(!clients.iter().any(|client| client.is_lost()));
    signed_out.open();
    eventually("the sockets to close", async || clients.iter().all(|client| client.is_lost())).await;
}

#[tokio::test]
async fn a_token_that_could_be_guessed_is_refused() {
    for token in ["", "short", "sixteen or more but spaced"] {
        assert_eq!(App::builder().token(token).start().await.err().unwrap().code, Code::BadConfig, "{token}");
    }
}
