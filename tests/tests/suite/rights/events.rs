//! `$subscribe` at every system mount, by those who must hear nothing of what Ann does.

use mountbus::{Caller, protocol::access::Rights};
use mountbus_tests::{Chat, Link};
use serde_json::json;

use super::{
    scene::{Scene, UNREACHED},
    table::system_mounts,
    with_tills,
};

#[tokio::test]
async fn nothing_of_anns_leaks_through_any_event() {
    let (chat, server) = with_tills(Chat::on_disk().await).await;
    let mut listeners = Vec::new();
    // With no network between, every event is still there to read once the runtime has stopped.
    for (user, pattern) in [("bob", "*"), ("bob", "shop.*"), ("ann", "shop.*"), ("ann", "*")] {
        let rights: Rights =
            serde_json::from_value(json!({"mounts": [pattern], "effect": "dangerous"})).unwrap();
        let link = Link::direct(chat.bus().with_caller(Caller::user(user).limited_to(rights)));
        let mut subscriptions = Vec::new();
        for mount in system_mounts(&chat).await {
            subscriptions.push_mut(link.send(&mount, "$subscribe", json!(null)).await).next().await;
        }
        listeners.push(subscriptions);
    }
    let scene = Scene::set_in(chat, server).await;
    scene.chat.bus().unmount("vault.plum").await.unwrap();
    let outsiders = scene.outsiders();
    let ids = [&scene.run["runId"], &scene.escalation["escalationId"]].map(|id| id.as_str().unwrap());
    scene.chat.app.shutdown().await;

    let mut heard = Vec::new();
    for subscriptions in listeners {
        let mut frames = Vec::new();
        for mut subscription in subscriptions {
            while subscription.next().await.is_some() {}
            frames.extend(subscription.frames);
        }
        heard.push(json!(frames).to_string());
    }
    for word in ids.into_iter().chain([&*scene.session, UNREACHED]) {
        assert!(heard[3].contains(word), "Ann hears nothing of {word}, so it could not leak: {}", heard[3]);
    }
    for ((user, pattern, secrets), heard) in outsiders.iter().zip(&heard) {
        let mut secrets =
            secrets.iter().map(String::as_str).chain(ids.into_iter().filter(|_| *user != "ann"));
        assert_eq!(
            secrets.find(|secret| heard.contains(secret)),
            None,
            "{user} with {pattern} heard {heard}"
        );
    }
}
