use std::{fmt, path::Path};

use mountbus_protocol::local::{EMBEDDING_MODEL, PROVIDER};
use mountbus_runtime::{Code, Error, Result};

/// `OWNER/REPO`, `OWNER/REPO:QUANT`, or one word for a model that was added. Letter case does not count.
#[derive(Clone)]
pub struct Name {
    pub repository: String,
    pub quant: Option<String>,
}

impl Name {
    /// It also takes the full name, and the address of the model's page.
    pub fn parse(typed: &str) -> Result<Self> {
        let mut name = typed.trim().trim_end_matches('/');
        for prefix in [&format!("{PROVIDER}/"), "https://", "huggingface.co/", "hf.co/"] {
            if name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix)) {
                name = &name[prefix.len()..];
            }
        }
        let (repository, quant) =
            name.split_once(':').map_or((name, None), |(name, quant)| (name, Some(quant)));
        let is_word = |word: &str| {
            word.len() <= 96
                && word.starts_with(|first: char| first.is_ascii_alphanumeric())
                && word.chars().all(is_in_words)
        };
        if name.len() > 200 || !repository.splitn(2, '/').chain(quant).all(is_word) {
            let message = format!(
                "`{typed:.100}` is not a built-in model's name; write OWNER/REPO, or the name that it was added under, \
                in letters, digits, `.`, `_` and `-`"
            );
            return Err(Error::new(Code::NoModel, message));
        }
        Ok(Self { repository: repository.into(), quant: quant.map(Into::into) })
    }

    pub fn of_path(path: &Path) -> Result<Self> {
        let name = if super::selection::is_gguf(path) { path.file_stem() } else { path.file_name() };
        let name = name.unwrap_or_default().to_string_lossy().replace(|letter| !is_in_words(letter), "-");
        Self::parse(name.trim_matches(['-', '.', '_']))
    }

    pub fn is_on_hub(&self) -> bool {
        self.repository.contains('/')
    }

    pub fn is_embedding_model(&self) -> bool {
        self.to_string().eq_ignore_ascii_case(EMBEDDING_MODEL)
    }

    pub fn folder_name(&self) -> String {
        let quant = self.quant.as_ref().map(|quant| format!("@{quant}")).unwrap_or_default();
        (self.repository.replace('/', "+") + &quant).to_lowercase()
    }
}

fn is_in_words(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || "._-".contains(letter)
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PROVIDER}/{}", self.repository)?;
        self.quant.iter().try_for_each(|quant| write!(f, ":{quant}"))
    }
}
