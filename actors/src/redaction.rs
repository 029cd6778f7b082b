//! Takes secrets out of what a model is shown: those that mountbus holds, and whatever looks like one.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;

use crate::config::Secret;

const MARK: &str = "[redacted]";
/// A shorter key is a placeholder, and hiding it would garble the text.
const MIN_SECRET_BYTES: usize = 6;
/// A secret that was cut short is still known by this much of its start.
const TELLING_BYTES: usize = 20;

/// How the names of secret values end. `inputTokens` and `api_key_env` do not.
const NAME: &str = "pass(?:word|wd|phrase)s?|[_-]pass|[_-]pwd|secrets?|token|credentials?|authorization|cookies?\
    |(?:api|access|private|secret|signing|encryption|license)[_-]?keys?";
/// A colon after one of these starts a value that may hold spaces.
const NAME_OF_LINE: &str = "pass(?:word|wd|phrase|code)|authorization|cookie";

/// In each rule, the one group is the secret.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let quoted = r#""(?:[^"\\\n]|\\.)+"|\\"[^"\n]+\\"|'[^'\n]+'"#;
    let rules = [
        r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\z))".into(),
        r"(?-u:\b)((?:sk|pk|rk)[_-](?:live|test)_[0-9A-Za-z]{10,}|(?:sk|xai|glpat|pypi|xox[a-z])-[0-9A-Za-z_-]{16,})".into(),
        r"(?-u:\b)((?:gh[pousr]|github_pat|hf|gsk|npm)_[0-9A-Za-z_]{20,}|A[KS]IA[0-9A-Z]{16}|AIza[0-9A-Za-z_-]{30,})".into(),
        r"(eyJ[0-9A-Za-z_-]{8,}\.[0-9A-Za-z_-]{8,}\.[0-9A-Za-z_-]*)".into(),
        r"://[^/:@ \t\r\n]*:([^/ \t\r\n]+)@".into(),
        format!(r#"(?i-u:{NAME})\\?["']?[ \t]*(?::=?|=>?)[ \t]*({quoted})"#),
        format!(r"(?i-u:{NAME_OF_LINE})(?: (?:for|of|\()[^\n]{{0,80}}?)?:[ \t]+([^ \t\r\n][^\r\n]*)"),
        r#"(?i-u:bearer)[ \t]+([0-9A-Za-z._~+/=-]{8,})"#.into(),
        format!(r#"(?i-u:{NAME})["']?[ \t]*(?::=?|=>?)[ \t]*(?:(?i-u:bearer|basic) +)?([^ \t\r\n"':=][^ \t\r\n"]*)"#),
        format!(r"--[a-z-]*(?:{NAME})[ \t]+({quoted}|[^ \t\r\n-][^ \t\r\n]*)"),
    ];
    Regex::new(&rules.join("|")).expect("the rules are valid")
});

static SECRET_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("(?i-u)(?:{NAME}|^pass|tokens)$")).expect("the rule is valid"));

/// Holds the secrets that mountbus knows.
pub struct Redactor(pub Vec<Secret>);

impl Redactor {
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let held = self.0.iter().map(Secret::expose).filter(|secret| secret.len() >= MIN_SECRET_BYTES);
        let text = held.fold(Cow::Borrowed(text), without);
        let hidden = SECRET.replace_all(&text, |found: &Captures| {
            let (all, secret) = (found.get_match(), found.iter().flatten().last().expect("it matched"));
            let quote = ["\"", "\\\"", "'"].into_iter().find(|quote| secret.as_str().starts_with(quote));
            let quote = quote.unwrap_or_default();
            [&text[all.start()..secret.start()], quote, MARK, quote, &text[secret.end()..all.end()]].concat()
        });
        if let Cow::Owned(hidden) = hidden { hidden.into() } else { text }
    }

    /// Returns whether anything was hidden.
    pub fn json(&self, value: &mut Value) -> bool {
        self.field(value, None)
    }

    fn field(&self, value: &mut Value, secret_name: Option<&str>) -> bool {
        let mut changed = false;
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| changed |= self.field(item, secret_name)),
            Value::Object(fields) => {
                // As in `{"name": "DB_PASSWORD", "value": "…"}`.
                let label = ["name", "key"].iter().find_map(|label| fields.get(*label)?.as_str());
                let label = label.filter(|label| SECRET_NAME.is_match(label)).map(String::from);
                let mut has_secret_key = false;
                for (name, value) in fields.iter_mut() {
                    let own = SECRET_NAME.is_match(name).then_some(&**name);
                    changed |= self
                        .field(value, own.or(label.as_deref().filter(|_| name == "value")).or(secret_name));
                    has_secret_key |= self.text(name) != *name;
                }
                if has_secret_key {
                    let renamed = std::mem::take(fields).into_iter().enumerate();
                    fields.extend(renamed.map(|(place, (name, value))| match self.text(&name) {
                        hidden if hidden != name => (format!("{hidden} {place}"), value),
                        _ => (name.clone(), value),
                    }));
                    changed = true;
                }
            }
            Value::String(text) if secret_name.is_none() => {
                if let Cow::Owned(hidden) = self.text(text) {
                    (*text, changed) = (hidden, true);
                }
            }
            // A number of tokens is a count.
            Value::Number(_) if secret_name.is_none_or(|name| name.ends_with("okens")) => {}
            Value::String(text) if text.is_empty() || text == Secret::HIDDEN => {}
            Value::String(_) | Value::Number(_) => (*value, changed) = (MARK.into(), true),
            Value::Null | Value::Bool(_) => {}
        }
        changed
    }
}

fn without<'a>(text: Cow<'a, str>, secret: &str) -> Cow<'a, str> {
    let (start, tail) = secret.split_at(secret.floor_char_boundary(TELLING_BYTES));
    if !text.contains(start) {
        return text;
    }
    let mut pieces = text.split(start);
    let before = pieces.next().unwrap_or_default();
    let after = pieces.flat_map(|piece| {
        let same = piece.chars().zip(tail.chars()).take_while(|(ours, theirs)| ours == theirs);
        [MARK, &piece[same.map(|(c, _)| c.len_utf8()).sum()..]]
    });
    [before].into_iter().chain(after).collect::<String>().into()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn redactor() -> Redactor {
        Redactor(vec![Secret::new("plain-words-that-open-the-door"), Secret::new("x")])
    }

    #[test]
    fn secrets_are_taken_out_of_text() {
        let key = |prefix: &str| format!("use {prefix}{} now", "Ab1".repeat(12));
        let shapes = ["sk-ant-api03-", "sk-", "ghp_", "hf_", "xoxb-", "AIza", "sk_live_"].map(key);
        let shaped = shapes.iter().map(|text| (&**text, "use # now"));
        for (text, expected) in shaped.chain([
            ("a plain-words-that-open-the-door b", "a # b"),
            ("cut: plain-words-that-open-t…", "cut: #…"),
            ("db?user=a&password=hunter2 failed", "db?user=a&password=# failed"),
            ("export DB_PASS='two words'; ls", "export DB_PASS='#'; ls"),
            ("AWS_SECRET_ACCESS_KEY = abc/def", "AWS_SECRET_ACCESS_KEY = #"),
            ("token: abc123 expired", "token: # expired"),
            (r#"{"apiKey": "a\"b", "id": 1}"#, r##"{"apiKey": "#", "id": 1}"##),
            (r#"{\"token\":\"abc\"}"#, r##"{\"token\":\"#\"}"##),
            ("Authorization: Basic dXNlcjpwdw==\r\nHost: a", "Authorization: #\r\nHost: a"),
            ("Authorization:Bearer abc", "Authorization:Bearer #"),
            ("curl -H 'X: bearer abcdefgh12'", "curl -H 'X: bearer #'"),
            ("[sudo] password for root: correct horse\nok", "[sudo] password for root: #\nok"),
            ("Enter passphrase for key '/k': a b", "Enter passphrase for key '/k': #"),
            ("psql postgres://app:p@ss@db/x", "psql postgres://app:#@db/x"),
            ("login --api-key abc --verbose", "login --api-key # --verbose"),
            ("a\n-----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY-----\nb", "a\n#\nb"),
            ("-----BEGIN OPENSSH PRIVATE KEY-----\nb3Bl", "#"),
        ]) {
            assert_eq!(redactor().text(text), expected.replace('#', MARK));
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "inputTokens: 12, max_tokens=5, api_key_env = WORK_KEY",
            "Password:\nthe task-management-dashboard-service at http://a:80/x@y",
            "PWD=/home/x, token::Kind, a token == b",
        ] {
            assert_eq!(redactor().text(text), text);
        }
    }

    #[test]
    fn fields_are_hidden_by_their_names() {
        let mut value = json!({
            "password": 1234, "credentials": {"user": ["a"]}, "inputTokens": 5, "token": null, "note": "token=a",
            "env": [{"name": "API_KEY", "value": "b"}, {"name": "HOME", "value": "/"}],
            "plain-words-that-open-the-door": true,
        });
        assert!(redactor().json(&mut value));
        assert_eq!(
            value,
            json!({
                "password": MARK, "credentials": {"user": [MARK]}, "inputTokens": 5, "token": null, "note": "token=[redacted]",
                "env": [{"name": "API_KEY", "value": MARK}, {"name": "HOME", "value": "/"}],
                "[redacted] 6": true,
            })
        );
    }
}
