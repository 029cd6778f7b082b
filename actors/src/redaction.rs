//! Takes secrets out of what a model is shown: those that mountbus holds, and whatever looks like one.

use std::{borrow::Cow, sync::LazyLock};

use regex::{Captures, Regex};
use serde_json::Value;
use url::form_urlencoded::byte_serialize;

use crate::config::Secret;

pub const MARK: &str = "[redacted]";
/// Servers that need no key are given these, or shorter ones. Hiding them would garble the text.
const PLACEHOLDERS: [&str; 7] =
    ["ollama", "lm-studio", "lmstudio", "not-needed", "no-key", "unused", "placeholder"];
const MIN_SECRET_BYTES: usize = 6;
/// A secret that was cut short is still known by this much of its start.
const TELLING_BYTES: usize = 20;

/// How the names of secret values end. `inputTokens` and `api_key_env` do not.
const NAME: &str = "pass(?:word|wd|phrase)s?|[_-]pass|[_;-]pwd|secrets?|token|credentials?|authorization|cookies?\
    |(?:api|access|account|private|secret|signing|encryption|license)[ _-]?keys?(?:_base)?\
    |(?:api|access|auth|refresh)[_-]?tokens";
/// A colon after one of these starts a value that may hold spaces.
const NAME_OF_LINE: &str = "pass(?:word|wd|phrase|code)|authorization|cookie";

/// In each, the last group is the secret.
fn rules() -> [String; 15] {
    let (quoted, is) =
        (r#""(?:[^"\\\n]|\\.)+"|\\"[^"\n]+\\"|'[^'\n]+'"#, r#"\\?["']?[ \t]*(?::=?|=>?)[ \t]*"#);
    [
        r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\z))".into(),
        // A key whose first line is out of sight, and then one whose last is too.
        r"(?m:^)((?:[ \t]*[0-9A-Za-z+/=]+[ \t]*\r?\n)+)[ \t]*-----END [A-Z ]*PRIVATE KEY".into(),
        r"(?m:^)((?:(?:[0-9A-Za-z+/]{64}|[0-9A-Za-z+/]{70})[ \t]*\r?\n){3,}(?:[0-9A-Za-z+/=]+(?m:$))?)".into(),
        r#"(?:curl|wget) (?:[^\n]{0,200}? )?(?:-u ?|--user[ =])["']?[^ :\n]+:([^ \t\r\n"']+)"#.into(),
        r"(eyJ[0-9A-Za-z_-]{8,}\.[0-9A-Za-z_-]{8,}\.[0-9A-Za-z_-]*)".into(),
        r"(?-u:\b)((?:sk|pk|rk)[_-](?:live|test)_[0-9A-Za-z]{10,}|(?:sk|xai|glpat|pypi|xox[a-z])-[0-9A-Za-z_-]{16,})".into(),
        r"(?-u:\b)((?:gh[pousr]|github_pat|hf|gsk|npm|mountbus)_[0-9A-Za-z_]{20,}|A[KS]IA[0-9A-Z]{16}|S[AOU][2-7A-Z]{56}|AIza[0-9A-Za-z_-]{30,})".into(),
        r"://[^/:@?# \t\r\n]*:([^/?# \t\r\n]+)@".into(),
        format!(r"(?i-u:{NAME}):[ \t]*[|>][+-]?\r?\n[ \t]+([^\r\n]+(?:\r?\n[ \t]+[^\r\n]+)*)"),
        format!(r#"(?i-u:{NAME}){is}(\[[^\]\[]*\]|\{{[^{{}}]*\}})"#),
        format!(r#"(?i-u:{NAME}){is}({quoted})"#),
        format!(r"(?i-u:{NAME_OF_LINE})(?: (?:for|of|\()[^\n]{{0,80}}?)?:[ \t]+([^ \t\r\n][^\r\n]*)"),
        r"(?i-u:bearer)[ \t]+([a-z]*[0-9A-Z_~+/=-][0-9A-Za-z._~+/=-]{3,}|[a-z]{16,}|[a-z]+[0-9][0-9a-z]*)".into(),
        format!(r#"(?i-u:{NAME}){is}(?:(?i-u:bearer|basic) +)?([^ \t\r\n"':=|\\][^ \t\r\n"]*)"#),
        format!(r"--[a-z-]*(?:{NAME})[ \t]+({quoted}|[^ \t\r\n-][^ \t\r\n]*)"),
    ]
}

fn compile(rule: &str) -> Regex {
    Regex::new(rule).expect("the rule is valid")
}

static ANY_RULE: LazyLock<Regex> = LazyLock::new(|| compile(&rules().join("|")));
/// Each gets a pass of its own: together, one that reads far ahead in vain would do so again after each other match.
static RULES: LazyLock<[Regex; 15]> = LazyLock::new(|| rules().map(|rule| compile(&rule)));
static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| compile(&format!("(?i-u)(?:{NAME}|^pass|^pwd)$")));
/// Under any other name, a number is a count.
static SECRET_NUMBER: LazyLock<Regex> = LazyLock::new(|| compile("(?i-u)(?:password|passwd|secret|key)$"));

/// A model needs these tokens, to ask for the next page.
fn is_of_paging(name: &str) -> bool {
    let name = name[name.floor_char_boundary(name.len().saturating_sub(24))..].to_ascii_lowercase();
    let before = name.strip_suffix("token").unwrap_or_default().trim_end_matches(['_', '-']);
    ["page", "next", "continuation", "pagination"].iter().any(|word| before.ends_with(word))
}

pub fn is_secret_name(name: &str) -> bool {
    SECRET_NAME.is_match(name) && !is_of_paging(name)
}

/// Holds the secrets that mountbus knows.
pub struct Redactor(pub Vec<Secret>);

impl Redactor {
    /// Text that is all JSON is read as that.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match text.trim_start().starts_with(['{', '[']).then(|| text.parse::<Value>().ok()).flatten() {
            None => self.plain(text),
            Some(mut value) => match self.json(&mut value) {
                false => text.into(),
                true if text.trim().contains('\n') => format!("{value:#}").into(),
                true => value.to_string().into(),
            },
        }
    }

    /// Takes out only the secrets that it holds, and nothing by its shape.
    pub fn held<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let is_real = |secret: &&str| secret.len() >= MIN_SECRET_BYTES && !PLACEHOLDERS.contains(secret);
        let secrets = self.0.iter().map(Secret::expose).filter(is_real);
        let has_escapes = text.contains(['\\', '%']);
        let escaped = secrets.clone().filter(|_| has_escapes).flat_map(escaped);
        escaped.fold(secrets.fold(Cow::Borrowed(text), without), |text, secret| without(text, &secret))
    }

    fn plain<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let text = self.held(text);
        if ANY_RULE.is_match(&text) { RULES.iter().fold(text, apply) } else { text }
    }

    /// Returns whether anything was hidden.
    pub fn json(&self, value: &mut Value) -> bool {
        self.field(value, None)
    }

    fn field(&self, value: &mut Value, secret_name: Option<&str>) -> bool {
        let mut changed = false;
        match value {
            // As in `["x-api-key", "…"]`.
            Value::Array(pair) if pair.len() == 2 && pair[0].as_str().is_some_and(is_secret_name) => {
                changed = self.field(&mut pair[1], Some("secret"));
            }
            Value::Array(items) => items.iter_mut().for_each(|item| changed |= self.field(item, secret_name)),
            Value::Object(fields) => {
                // As in `{"name": "DB_PASSWORD", "value": "…"}`.
                let label =
                    ["name", "key", "Name", "Key"].iter().find_map(|label| fields.get(*label)?.as_str());
                let label = label.filter(|label| is_secret_name(label)).map(String::from);
                let mut has_secret_key = false;
                for (name, value) in fields.iter_mut() {
                    let own = is_secret_name(name).then_some(&**name);
                    changed |= self.field(
                        value,
                        own.or(label.as_deref().filter(|_| name.eq_ignore_ascii_case("value")))
                            .or(secret_name),
                    );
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
            Value::Number(_) if secret_name.is_none_or(|name| !SECRET_NUMBER.is_match(name)) => {}
            Value::String(text) if text.is_empty() || text == Secret::HIDDEN => {}
            Value::String(_) | Value::Number(_) => (*value, changed) = (MARK.into(), true),
            Value::Null | Value::Bool(_) => {}
        }
        changed
    }
}

fn apply<'a>(text: Cow<'a, str>, rule: &Regex) -> Cow<'a, str> {
    let hidden = rule.replace_all(&text, |found: &Captures| {
        let (all, secret) = (found.get_match(), found.iter().flatten().last().expect("it matched"));
        let is_hidden = secret.as_str().trim_end_matches([',', '}', ']', ')']) == MARK.trim_end_matches(']');
        // A list of SHA-256 sums has the shape of a key's lines.
        let is_sums = secret.range() == all.range()
            && secret.as_str().contains('\n')
            && secret.as_str().chars().all(|c| c.is_ascii_hexdigit() || c.is_whitespace());
        if is_hidden || is_sums || text.get(..all.start() + "token".len()).is_some_and(is_of_paging) {
            return all.as_str().into();
        }
        let quote = ["\"", "\\\"", "'"]
            .into_iter()
            .find(|quote| secret.as_str().starts_with(quote))
            .unwrap_or_default();
        [&text[all.start()..secret.start()], quote, MARK, quote, &text[secret.end()..all.end()]].concat()
    });
    if let Cow::Owned(hidden) = hidden { hidden.into() } else { text }
}

/// As a server may repeat it: in JSON, with or without its slashes escaped, or in an address.
fn escaped(secret: &str) -> Vec<String> {
    if secret.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
        return Vec::new();
    }
    let quoted = Value::from(secret).to_string();
    let in_json = &quoted[1..quoted.len() - 1];
    vec![in_json.into(), in_json.replace('/', "\\/"), byte_serialize(secret.as_bytes()).collect()]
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
        Redactor(vec![Secret::new("plain-words-that-open-the-door"), Secret::new("x"), Secret::new("ollama")])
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
            (r#"sent {"apiKey": "a\"b", "id": 1}"#, r##"sent {"apiKey": "#", "id": 1}"##),
            (
                r#"sent {"passwords": ["a", "b"], "credentials": {"u": "c"}}"#,
                r#"sent {"passwords": #, "credentials": #}"#,
            ),
            (
                r#"[{"Name":"DB_PASSWORD","Value":"a"},["x-api-key","b"]]"#,
                r##"[{"Name":"DB_PASSWORD","Value":"#"},["x-api-key","#"]]"##,
            ),
            (
                "API key: a\nServer=b;Pwd=c\nAccountKey=d\nSECRET_KEY_BASE=e",
                "API key: #\nServer=b;Pwd=#\nAccountKey=#\nSECRET_KEY_BASE=#",
            ),
            ("secret: |\n  a\n  b\nc: d", "secret: |\n  #\nc: d"),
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
            ("$ tail k\nMIIx\nb3B=\n-----END PRIVATE KEY-----", "$ tail k\n#-----END PRIVATE KEY-----"),
            (&format!("less:\n{}(more)", format!("{}\n", "Mx+/".repeat(16)).repeat(3)), "less:\n#(more)"),
            ("curl -s -u admin:hunter2 http://a/", "curl -s -u admin:# http://a/"),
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
            "~/.ollama holds the bearer instruments of http://localhost:3000?email=a@b.example",
            "?page_token=abc&nextToken=def",
            &format!("{}\n", "0a".repeat(32)).repeat(3),
            r#"{"nextPageToken": "a", "pass": 12, "cookies": 40, "tokens": ["the", "cat"]}"#,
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
