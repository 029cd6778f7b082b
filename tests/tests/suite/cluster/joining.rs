//! Settings, credentials and TLS.

use mountbus::{App, Code};
use mountbus_tests::{
    CONFIG, Chat, Folder, Nats, Operator, Process, assert_error, assert_mentions, eventually,
    outside::on_path,
};
use serde_json::json;

use super::{CLUSTER, probe_on, until_up};
use crate::operating::Report;

async fn until_problem(node: &Chat, fact: &str) {
    let status = async || node.ask(CLUSTER, "status", json!(null)).await.to_string();
    eventually(fact, async || status().await.contains(fact)).await;
}

#[tokio::test]
async fn faulty_settings_are_refused_with_their_key() {
    let node = "cluster.node = 'a'\n";
    let cases: [(String, &str); 7] = [
        ("cluster.url = 'nats://127.0.0.1:1'".into(), "cluster.node"),
        (format!("{node}cluster.url = 'http://127.0.0.1:1'"), "nats://"),
        (format!("{node}cluster.url = 'nats://ann:hunter2@127.0.0.1:1'"), "credentials"),
        ("cluster.node = 'a.b'".into(), "cluster.node"),
        ("cluster.export = ['shop orders']".into(), "pattern"),
        (format!("{node}cluster.url = 'nats://127.0.0.1:1'\ncluster.user = 'ann'"), "cluster.password"),
        (
            format!("{node}cluster.url = 'nats://127.0.0.1:1'\ncluster.credentials_file = '/no/such.creds'"),
            "such.creds",
        ),
    ];
    for (settings, fact) in cases {
        let error = App::builder().settings(settings).start().await.err().unwrap();
        assert_error(&error, Code::BadConfig, &[fact]);
        assert!(!error.message.contains("hunter2"));
    }
    assert_eq!(Chat::start().await.refusal(CLUSTER, "status", json!(null)).await.code, Code::NoSuchMount);
}

#[tokio::test]
async fn a_node_works_alone_until_nats_is_there_and_a_command_joins_for_its_length() {
    let mut nats = Nats::start().await;
    nats.kill().await;
    let [a, b] = [nats.node("a", &[]), nats.node("b", &["probe"])];
    let other = nats.node("c", &[]) + "cluster.name = 'other'";
    let (a, b, c) = tokio::join!(Chat::with(&a), Chat::with(&b), Chat::with(&other));
    a.begin("alone").await;
    until_problem(&a, "NATS at nats://127.0.0.1").await;
    nats.start_again().await;
    probe_on(&b, "probe", &a).await;

    let folder = Folder::empty();
    folder.write("config.toml", nats.node("visitor", &[]) + "cluster.sessions = false");
    eventually("the probe", async || folder.run(&["call", "probe", "add", "0"]).await.code == Some(0)).await;
    until_up(&a, &["b"]).await;
    assert_eq!(a.ask(CLUSTER, "status", json!(null)).await["down"], json!([]));
    assert_eq!(c.ask(CLUSTER, "status", json!(null)).await["up"], json!([]));
}

#[tokio::test]
async fn nodes_join_with_a_password_and_certificates_and_not_without() {
    let (Some(openssl), folder) = (on_path("openssl"), Folder::empty()) else { return };
    folder.write("made", "");
    let [ca, ca_key, cert, key] =
        ["ca", "ca-key", "cert", "key"].map(|name| folder.path(name).display().to_string());
    let new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    for command in [
        format!("{new} -subj /CN=authority -keyout {ca_key} -out {ca}"),
        format!(
            "{new} -subj /CN=node -keyout {key} -out {cert} -CA {ca} -CAkey {ca_key} \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        ),
    ] {
        Process::spawn(&openssl, &command.split_whitespace().collect::<Vec<_>>(), &[])
            .output()
            .await
            .success();
    }
    let nats = Nats::with(&format!(
        "authorization {{ user: shop, password: open-sesame-123 }}\n\
         tls {{ cert_file: {cert:?}, key_file: {key:?}, ca_file: {ca:?}, verify: true, timeout: 30 }}"
    ))
    .await;
    let node = |name, password: &str, ca: &str| {
        nats.node(name, &["probe"])
            + &format!("cluster.user = 'shop'\ncluster.password = {password:?}\n")
            + &format!("cluster.ca_file = {ca:?}\ncluster.cert_file = {cert:?}\ncluster.key_file = {key:?}")
    };
    let right = "open-sesame-123";
    let settings =
        [node("a", right, &ca), node("b", right, &ca), node("c", "wrong", &ca), node("d", right, &cert)];
    let nodes = futures::future::join_all(settings.iter().map(|settings| Chat::with(settings))).await;
    probe_on(&nodes[1], "probe", &nodes[0]).await;
    until_problem(&nodes[2], "authorization").await;
    until_problem(&nodes[3], "cannot connect").await;
    until_up(&nodes[0], &["b"]).await;
    let shown = nodes[0].ask(CONFIG, "get", json!({"key": "cluster"})).await.to_string();
    assert_mentions(&shown, &["(hidden)"]);
    assert!(!shown.contains(right));
}

/// Two nodes with the right setting meet, and one with the wrong one is told why not. So is `doctor`.
async fn only_the_right_one_joins(nats: &Nats, right: &str, wrong: &str) {
    let settings =
        [("a", right), ("b", right), ("c", wrong)].map(|(name, how)| nats.node(name, &["probe"]) + how);
    let nodes = futures::future::join_all(settings.iter().map(|settings| Chat::with(settings))).await;
    probe_on(&nodes[1], "probe", &nodes[0]).await;
    assert_eq!(nodes[0].ask("probe", "add", json!(2)).await, 2);
    until_problem(&nodes[2], "authorization").await;
    for (how, status, fact) in [(right, "ok", "lets node d in"), (wrong, "fault", "authorization")] {
        let folder = Folder::empty();
        folder.write("config.toml", nats.node("d", &[]) + how);
        Report::of(&folder).await.assert_has("cluster", status, &[fact]);
    }
    until_up(&nodes[0], &["b"]).await;
    assert_eq!(nodes[0].ask(CLUSTER, "status", json!(null)).await["down"], json!([]));
}

#[tokio::test]
async fn nodes_join_with_a_token_and_not_with_another() {
    let nats = Nats::with("authorization { token: open-sesame-123, timeout: 30 }").await;
    only_the_right_one_joins(&nats, "cluster.token = 'open-sesame-123'", "cluster.token = 'open-barley'")
        .await;
}

#[tokio::test]
async fn nodes_join_with_a_creds_file_and_not_with_another_operators() {
    let (operator, folder) = (Operator::found(), Folder::empty());
    let nats = Nats::with(&operator.config).await;
    let from = |name, text: String| {
        folder.write(name, text);
        format!("cluster.credentials_file = {:?}", folder.path(name))
    };
    let right = from("ours.creds", operator.credentials().replace('\n', "\r\n"));
    only_the_right_one_joins(&nats, &right, &from("theirs.creds", Operator::found().credentials())).await;
    let cut_short = nats.node("e", &[]) + &from("half.creds", operator.credentials()[..100].into());
    let error = App::builder().settings(cut_short).start().await.err().unwrap();
    assert_error(&error, Code::BadConfig, &["half.creds is not a .creds file"]);
}
