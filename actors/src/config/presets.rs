//! The providers that need only be named.

use super::{Kind, Provider};

pub struct Preset {
    pub name: &'static str,
    pub title: &'static str,
    pub base_url: &'static str,
    pub kind: Kind,
    /// A server on this machine has none: it needs no key, and serves the models that its user gave it.
    pub account: Option<Account>,
}

pub struct Account {
    pub key_variable: &'static str,
    /// Where a key is made.
    pub key_page: &'static str,
    pub first_model: &'static str,
}

const OPENAI: Preset = Preset {
    name: "openai",
    title: "OpenAI",
    base_url: "https://api.openai.com/v1",
    kind: Kind::Responses,
    account: account("OPENAI_API_KEY", "https://platform.openai.com/api-keys", "gpt-5.5"),
};

/// With no provider set up, the first whose key is in the environment becomes the default.
pub const PRESETS: &[Preset] = &[
    OPENAI,
    Preset {
        name: "anthropic",
        title: "Anthropic",
        base_url: "https://api.anthropic.com/v1",
        kind: Kind::Anthropic,
        account: account(
            "ANTHROPIC_API_KEY",
            "https://platform.claude.com/settings/keys",
            "claude-sonnet-5-5",
        ),
    },
    Preset {
        name: "google",
        title: "Google",
        base_url: "https://generativelanguage.googleapis.com/v1beta",
        kind: Kind::Gemini,
        account: account("GEMINI_API_KEY", "https://aistudio.google.com/apikey", "gemini-flash-latest"),
    },
    Preset {
        name: "xai",
        title: "xAI",
        base_url: "https://api.x.ai/v1",
        kind: Kind::Responses,
        account: account("XAI_API_KEY", "https://console.x.ai", "grok-latest"),
    },
    Preset {
        name: "openrouter",
        title: "OpenRouter",
        base_url: "https://openrouter.ai/api/v1",
        kind: Kind::OpenAi,
        account: account("OPENROUTER_API_KEY", "https://openrouter.ai/settings/keys", "openrouter/auto"),
    },
    Preset {
        name: "kimi",
        title: "Kimi",
        base_url: "https://api.moonshot.ai/v1",
        kind: Kind::OpenAi,
        account: account("MOONSHOT_API_KEY", "https://platform.kimi.ai/console/api-keys", "kimi-k3"),
    },
    Preset { name: "openai-chat", title: "OpenAI (Chat Completions)", kind: Kind::OpenAi, ..OPENAI },
    Preset {
        name: "ollama",
        title: "Ollama",
        base_url: "http://127.0.0.1:11434/v1",
        kind: Kind::OpenAi,
        account: None,
    },
    Preset {
        name: "llamacpp",
        title: "llama.cpp",
        base_url: "http://127.0.0.1:8080/v1",
        kind: Kind::OpenAi,
        account: None,
    },
];

const fn account(
    key_variable: &'static str,
    key_page: &'static str,
    first_model: &'static str,
) -> Option<Account> {
    Some(Account { key_variable, key_page, first_model })
}

impl Preset {
    pub fn named(name: &str) -> Option<&'static Self> {
        PRESETS.iter().find(|preset| preset.name == name)
    }

    /// The preset that a provider is named after, or else the vendor whose address it has.
    pub fn of(name: &str, provider: &Provider) -> Option<&'static Self> {
        let is_at = |preset: &&Self| preset.account.is_some() && preset.is_at(provider.base_url.as_str());
        Self::named(name).or_else(|| PRESETS.iter().find(is_at))
    }

    pub fn is_at(&self, address: &str) -> bool {
        let origin = |address: &'_ str| address.trim().split('/').take(3).collect::<String>().to_lowercase();
        origin(self.base_url) == origin(address)
    }
}
