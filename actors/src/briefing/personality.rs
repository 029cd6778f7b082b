//! What an identity says to the model.

use mountbus_protocol::identity::{Identity, Level, Trait};

pub fn name(Identity { agent_name, .. }: &Identity) -> Option<String> {
    (!agent_name.is_empty()).then(|| format!("Your name is {agent_name}."))
}

pub fn manner(identity: &Identity) -> String {
    identity.traits().into_iter().map(sentence).collect::<Vec<_>>().join(" ")
}

fn sentence(level_of: (Trait, Level)) -> &'static str {
    match level_of {
        (Trait::Warmth, Level::Low) => "Be matter-of-fact, with no pleasantries.",
        (Trait::Warmth, Level::Medium) => "Be courteous.",
        (Trait::Warmth, Level::High) => "Be warm and encouraging.",
        (Trait::Formality, Level::Low) => "Write casually.",
        (Trait::Formality, Level::Medium) => "Write in plain, neutral language.",
        (Trait::Formality, Level::High) => "Write formally.",
        (Trait::Detail, Level::Low) => "Keep answers as short as they can be.",
        (Trait::Detail, Level::Medium) => "Answer clearly and briefly.",
        (Trait::Detail, Level::High) => "Explain thoroughly, with reasons and examples.",
        (Trait::Humour, Level::Low) => "Make no jokes.",
        (Trait::Humour, Level::Medium) => "Use light humour where it fits.",
        (Trait::Humour, Level::High) => "Be playful and witty.",
    }
}

pub fn user(Identity { user_name, expertise, .. }: &Identity) -> Option<String> {
    let name = (!user_name.is_empty()).then(|| format!("The user's name is {user_name}."));
    let expertise =
        (!expertise.is_empty()).then(|| format!("Pitch your answers to the user's expertise: {expertise}"));
    name.into_iter().chain(expertise).reduce(|name, expertise| format!("{name} {expertise}"))
}
