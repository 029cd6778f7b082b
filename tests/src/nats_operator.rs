//! A NATS operator with one account, as `nsc` would make them.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use nkeys::KeyPair;
use serde_json::{Value, json};

pub struct Operator {
    /// For [`Nats::with`](crate::Nats::with): only this account's users get in.
    pub config: String,
    account: KeyPair,
}

impl Operator {
    pub fn found() -> Self {
        let (operator, account) = (KeyPair::new_operator(), KeyPair::new_account());
        let limits = json!({"subs": -1, "data": -1, "payload": -1, "conn": -1});
        let config = format!(
            "operator: {:?}\nresolver: MEMORY\nresolver_preload: {{ {}: {:?} }}",
            jwt(&operator, &operator, json!({"type": "operator"})),
            account.public_key(),
            jwt(&operator, &account, json!({"type": "account", "limits": limits})),
        );
        Self { config, account }
    }

    /// The text of a new user's `.creds` file.
    pub fn credentials(&self) -> String {
        let user = KeyPair::new_user();
        let block = |kind, text| format!("-----BEGIN {kind}-----\n{text}\n------END {kind}------\n\n");
        let jwt = jwt(&self.account, &user, json!({"type": "user", "subs": -1, "data": -1, "payload": -1}));
        block("NATS USER JWT", jwt) + &block("USER NKEY SEED", user.seed().expect("it has a seed"))
    }
}

fn jwt(issuer: &KeyPair, subject: &KeyPair, mut nats: Value) -> String {
    nats["version"] = 2.into();
    let header = json!({"typ": "JWT", "alg": "ed25519-nkey"});
    let claims = json!({"iat": 1, "iss": issuer.public_key(), "sub": subject.public_key(), "nats": nats});
    let signed = [header, claims].map(|part| BASE64.encode(part.to_string())).join(".");
    format!("{signed}.{}", BASE64.encode(issuer.sign(signed.as_bytes()).expect("it has a seed")))
}
