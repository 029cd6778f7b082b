//! Making, listing and revoking tokens.

use mountbus::{Announcement, Code, protocol::Effect};
use mountbus_tests::{
    Chat, Folder, Gate, Link, SESSIONS, Script, assert_error, assert_mentions, event, http_client, soon,
};
use serde_json::json;

use super::{APPROVALS, TOKENS, token, with_tills};
use crate::{
    access::{ADMITTED, statuses},
    browsers::{sign_in, with_cookie},
};

async fn with_token(server: &Announcement, token: &str) -> [u16; 2] {
    statuses(server, "", &[("Authorization", &format!("Bearer {token}"))]).await
}

#[tokio::test]
async fn a_token_is_shown_once_stored_hashed_and_good_until_revoked() {
    let folder = Folder::empty();
    let create = ["token", "create", "--user", " Ann ", "--mount", "Shop/*,desk:pay", "--effect", "Write"];
    let secret = folder.run(&create).await.success().trim().to_owned();
    assert_eq!(folder.files_holding(secret.trim_start_matches("mountbus_")), [""; 0]);
    let listed = folder.run(&["token", "list"]).await;
    assert_mentions(listed.success(), &["ann", "shop.*,desk:pay", "write"]);

    let server = folder.serve().await;
    assert_eq!(with_token(&server.announcement, &secret).await, ADMITTED);
    let id = folder.run(&["token", "--json"]).await.json()[0]["tokenId"].as_str().unwrap().to_owned();
    let mistaken = folder.run(&["token", "revoke", &secret]).await;
    assert!(mistaken.code == Some(1) && !mistaken.stderr.contains(&secret), "{mistaken:?}");
    folder.run(&["token", "revoke", &id]).await.success();
    assert_eq!(with_token(&server.announcement, &secret).await, [401; 2]);
    server.kill().await;
    let server = folder.serve().await;
    assert_eq!(with_token(&server.announcement, &secret).await, [401; 2]);
    server.stop().await;
}

#[tokio::test]
async fn revoking_closes_its_links_and_signs_out_its_browsers_and_no_others() {
    let (chat, server) = with_tills(Chat::start().await).await;
    let anns = token(&chat, &server, "ann", &["*"], "read").await;
    let cookie = sign_in(&format!("{}/?token={}", server.url, anns.token)).await;
    let owners = sign_in(&format!("{}/?token={}", server.url, server.token)).await;
    let links = [Link::socket(&anns).await, Link::post(&anns), Link::with_cookie(&server, &cookie)];
    let mut subscriptions = Vec::new();
    for link in &links {
        subscriptions.push(link.send(SESSIONS, "$subscribe", json!(null)).await.acknowledged().await);
    }
    let id = chat.ask(TOKENS, "list", json!(null)).await["tokens"][0]["tokenId"].take();
    chat.ask(TOKENS, "revoke", json!({"tokenId": id})).await;
    for mut subscription in subscriptions {
        assert_eq!(subscription.next().await, None);
    }
    assert_eq!(
        [with_cookie(&server, &cookie).await, with_cookie(&server, &owners).await],
        [[401; 2], ADMITTED]
    );
}

#[tokio::test]
async fn revoking_ends_a_post_that_has_had_no_answer_yet() {
    let (chat, server) = with_tills(Chat::start().await).await;
    let called = Gate::default();
    let gate = called.clone();
    let wait = move |()| {
        gate.open();
        std::future::pending::<mountbus::Result<()>>()
    };
    chat.bus().expose("slow").op("wait", Effect::Read, "Never answers.", wait).await.unwrap();
    let anns = token(&chat, &server, "ann", &["slow"], "read").await;
    let frame = json!({"id": 1, "to": "slow", "op": "wait"}).to_string();
    let post = http_client().post(format!("{}/frames", server.url)).bearer_auth(&anns.token).body(frame);
    let revoke = async {
        soon("the call", called.opened()).await;
        let id = chat.ask(TOKENS, "list", json!(null)).await["tokens"][0]["tokenId"].take();
        chat.ask(TOKENS, "revoke", json!({"tokenId": id})).await;
    };
    let (response, ()) = tokio::join!(post.send(), revoke);
    assert_eq!(response.unwrap().status(), 401);
}

#[tokio::test]
async fn a_token_that_makes_no_sense_is_refused_with_the_reason() {
    let chat = Chat::start().await;
    for (user, mounts, effect, reason) in [
        (" ", json!(["*"]), "read", "name"),
        ("a\nb", json!(["*"]), "read", "one line"),
        ("ann", json!(["shop orders"]), "read", "not a pattern"),
        ("ann", json!(["*"]), "all", "dangerous"),
    ] {
        let refusal =
            chat.refusal(TOKENS, "create", json!({"user": user, "mounts": mounts, "effect": effect})).await;
        assert_error(&refusal, Code::BadPayload, &[reason]);
    }
}

#[tokio::test]
async fn revoking_stops_its_turns_before_their_next_call_and_no_others() {
    let (chat, server) = with_tills(Chat::with("approvals.allow = ['shop.till']").await).await;
    let (leaked, gate) = (token(&chat, &server, "ann", &["shop.*"], "write").await, Gate::default());
    let id = chat.ask(TOKENS, "list", json!(null)).await["tokens"][0]["tokenId"].take();
    let kept = Link::socket(&token(&chat, &server, "ann", &["shop.*"], "write").await).await;
    let mut turns = Vec::new();
    for (link, item) in [(&Link::socket(&leaked).await, "stolen"), (&kept, "paid")] {
        let function = json!({"name": "shop_till__ring", "arguments": json!({"item": item}).to_string()});
        let call =
            event(json!({"tool_calls": [{"index": 0, "id": "c", "function": function}]}), Some("tool_calls"));
        chat.provider.will(Script::stream().token("wait").wait(&gate).write(call + "data: [DONE]\n\n"));
        turns
            .push_mut(link.prompt(json!({"text": "ring", "target": "shop.till"})).await)
            .until_text("wait")
            .await;
    }
    chat.ask(TOKENS, "revoke", json!({"tokenId": id})).await;
    gate.open();
    assert_eq!(kept.dialogue(&turns[0].session()).await, ["user: ring", "cancelled: wait"]);
    assert_eq!(turns[1].outcome().await.reason, "complete");
    let till = chat.ask("shop.till", "$snapshot", json!(null)).await;
    assert_eq!(till["snapshotTree"]["state"]["sales"], json!([{"item": "paid"}]));
}

#[tokio::test]
async fn revoking_withdraws_a_card_that_has_outlived_a_restart() {
    let (chat, server) = with_tills(Chat::on_disk().await).await;
    let ann = Link::socket(&token(&chat, &server, "ann", &["shop.*"], "write").await).await;
    chat.provider.will(Script::calls(&[("shop_till__ring", json!({}))]));
    ann.prompt(json!({"text": "ring", "target": "shop.till"})).await.next_of("approval").await;
    let chat = chat.restart().await;
    let cards = async || {
        chat.as_user("ann").ask(APPROVALS, "waiting", json!({})).await["cards"].as_array().unwrap().len()
    };
    assert_eq!(cards().await, 1);
    let id = chat.ask(TOKENS, "list", json!(null)).await["tokens"][0]["tokenId"].take();
    chat.ask(TOKENS, "revoke", json!({"tokenId": id})).await;
    assert_eq!(cards().await, 0);
}
