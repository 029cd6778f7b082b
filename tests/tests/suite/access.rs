//! Who may open a link: the token, `Origin` and `Host`.

use mountbus::Announcement;
use mountbus_tests::{Chat, Folder, http_client};

const UPGRADE: [(&str, &str); 4] = [
    ("Connection", "Upgrade"),
    ("Upgrade", "websocket"),
    ("Sec-WebSocket-Version", "13"),
    ("Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA=="),
];

/// The statuses of `/frames` and of `/ws`. Whatever the headers say, the requests go to our own server.
pub async fn statuses(server: &Announcement, query: &str, headers: &[(&str, &str)]) -> [u16; 2] {
    let ping = r#"{"id":1,"to":"system.agents","op":"$ping"}"#;
    let post = http_client().post(format!("{}/frames{query}", server.url)).body(ping);
    let socket = http_client().get(format!("{}/ws{query}", server.url));
    let status = async |request: reqwest::RequestBuilder, own: &[(&str, &str)]| {
        let request =
            headers.iter().chain(own).fold(request, |request, &(name, value)| request.header(name, value));
        request.send().await.unwrap().status().as_u16()
    };
    [status(post, &[]).await, status(socket, &UPGRADE).await]
}

pub const ADMITTED: [u16; 2] = [200, 101];

#[tokio::test]
async fn only_the_whole_token_in_its_header_opens_a_link() {
    let mut chat = Chat::start().await;
    let server = chat.serve();
    let token = &server.token;
    for (authorization, expected) in [
        (format!("Bearer {token}"), ADMITTED),
        (format!("bearer {token}"), ADMITTED),
        (format!("Bearer {}", &token[..token.len() - 1]), [401; 2]),
        (format!("Bearer {token}0"), [401; 2]),
        (format!("Basic {token}"), [401; 2]),
        ("Bearer ".into(), [401; 2]),
    ] {
        assert_eq!(
            statuses(&server, "", &[("Authorization", &authorization)]).await,
            expected,
            "{authorization}"
        );
    }
    assert_eq!(statuses(&server, "", &[]).await, [401; 2]);
    assert_eq!(statuses(&server, &format!("?token={token}"), &[]).await, [401; 2]);
}

#[tokio::test]
async fn a_foreign_origin_or_host_is_refused_even_with_the_token() {
    let mut chat = Chat::start().await;
    let server = chat.serve();
    let (bearer, port) = (format!("Bearer {}", server.token), server.url.rsplit(':').next().unwrap());
    for (header, value, expected) in [
        ("Origin", server.url.clone(), ADMITTED),
        ("Host", format!("localhost:{port}"), ADMITTED),
        ("Origin", "http://other.test".into(), [403; 2]),
        ("Origin", "null".into(), [403; 2]),
        ("Origin", "http://127.0.0.1:1".into(), [403; 2]),
        ("Origin", format!("{}.other.test", server.url), [403; 2]),
        ("Host", format!("other.test:{port}"), [403; 2]),
        ("Host", format!("localhost.other.test:{port}"), [403; 2]),
    ] {
        let headers = [("Authorization", &*bearer), (header, &value)];
        assert_eq!(statuses(&server, "", &headers).await, expected, "{header}: {value}");
    }
    let rebound = [("Authorization", &*bearer), ("Host", "other.test"), ("Origin", "http://other.test")];
    assert_eq!(statuses(&server, "", &rebound).await, [403; 2]);
}

#[tokio::test]
async fn the_token_is_never_logged() {
    let folder = Folder::empty().variable("MOUNTBUS_LOG", "trace");
    let server = folder.serve().await;
    let token = server.announcement.token.clone();
    let authorization = [("Authorization", &*format!("Bearer {token}"))];
    assert_eq!(statuses(&server.announcement, &format!("?token={token}"), &authorization).await, ADMITTED);
    http_client().get(format!("{}/?token={token}", server.announcement.url)).send().await.unwrap();
    let attached = folder.run(&["ls"]).await;
    let printed = format!("{attached:?} {:?}", server.stop().await);
    assert!(printed.contains("Serving") && !printed.contains(&token), "{printed:.4000}");
}

#[tokio::test]
async fn the_public_address_of_a_proxy_is_admitted_once_it_is_set() {
    let mut chat = Chat::start().await;
    let server = chat.serve();
    let bearer = format!("Bearer {}", server.token);
    let from = async |origin| {
        statuses(&server, "", &[("Authorization", &bearer), ("Host", "tools.test"), ("Origin", origin)]).await
    };
    assert_eq!(from("https://tools.test").await, [403; 2]);
    chat.set("server.public_url", "https://tools.test/chat/").await;
    assert_eq!([from("https://tools.test").await, from("http://tools.test").await], [ADMITTED, [403; 2]]);
}
