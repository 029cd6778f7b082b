//! The settings, and what they name: models, MCP servers and the cluster.

use std::collections::BTreeSet;

use futures::future::join_all;
use mountbus::{
    Code, Error, Home,
    protocol::{
        cluster::{self, Status},
        config::Listing,
        inference::{self, CheckModel, ModelStatus},
        mcp::{self, Overview},
    },
};
use serde_json::Value;

use super::{
    finding::{Area, Finding},
    patient::Patient,
};

pub fn settings(listing: &Listing, home: &Home) -> Finding {
    let file = home.config_file();
    match &listing.problem {
        Some(problem) => Area::Settings.fault(
            problem,
            "correct that; the server keeps its last good settings, but would not start again",
        ),
        None if file.exists() => Area::Settings.ok(format_args!("{} is valid", file.display())),
        None => Area::Settings.ok("there is no config.toml, and none is needed"),
    }
}

/// The settings `TABLE.NAME.FIELD`, by name.
fn each<'a>(
    listing: &'a Listing,
    table: &'a str,
    field: &'a str,
) -> impl Iterator<Item = (&'a str, &'a Value)> {
    listing.settings.iter().filter_map(move |setting| match setting.key.split('.').collect::<Vec<_>>()[..] {
        [first, name, last] if (first, last) == (table, field) => Some((name, &setting.value)),
        _ => None,
    })
}

fn value<'a>(listing: &'a Listing, key: &str) -> Option<&'a Value> {
    listing.settings.iter().find(|setting| setting.key == key).map(|setting| &setting.value)
}

/// Each model that a chat would use, and then the providers that none of them has tried.
pub async fn models(patient: &Patient, listing: &Listing) -> Vec<Finding> {
    let others =
        each(listing, "agents", "model").map(|(_, model)| model).chain(value(listing, "roles.system"));
    let default = value(listing, "default_model").and_then(Value::as_str);
    let models: BTreeSet<_> = others.filter_map(Value::as_str).map(Some).chain([default]).collect();
    let mut findings = join_all(models.iter().map(|&name| model(patient, name))).await;

    let tried: Vec<_> = models.iter().flatten().filter_map(|model| Some(model.split_once('/')?.0)).collect();
    let is_news = |error: &Error| {
        matches!(error.code, Code::ProviderUnreachable | Code::KeyRefused | Code::OutOfCredit)
            && !tried.iter().any(|provider| error.message.contains(&format!("`{provider}`")))
    };
    let errors = patient.ask(inference::MOUNT, inference::MODELS, ()).await.map(|models| models.errors);
    let unused = errors.unwrap_or_default().into_iter().filter(is_news);
    findings.extend(unused.map(|error| {
        Area::Model.warning(error, "mend that provider, or remove it with `mountbus model disconnect`")
    }));
    findings
}

async fn model(patient: &Patient, name: Option<&str>) -> Finding {
    let asked =
        patient.ask(inference::MOUNT, inference::STATUS, CheckModel { model: name.map(Into::into) }).await;
    let name = name.unwrap_or("the default model");
    let (Ok(ModelStatus { error: Some(error), .. }) | Err(error)) = asked else {
        return Area::Model.ok(format_args!("{name} answers"));
    };
    let detail = format!("{name}: {error}");
    let fix = match error.code {
        Code::NoSuchMount if patient.is_rehearsal() => {
            return Area::Model.warning(
                format_args!("{name} is served by a mount of a running server"),
                "start the server, and check again",
            );
        }
        Code::KeyRefused => {
            "give the provider a key that it accepts; `mountbus model connect` tries one, and stores it"
        }
        Code::ProviderUnreachable => "start the provider, or correct where it is with `mountbus config set`",
        Code::CapReached | Code::PriceUnknown => {
            "change the caps or the prices in `spend`; `mountbus usage` shows them"
        }
        Code::NoModel => "choose one with `mountbus model connect`",
        _ => "do as that says, or choose another with `mountbus model default`",
    };
    Area::Model.fault(detail, fix)
}

pub async fn mcp(patient: &Patient, listing: &Listing, home: &Home) -> Vec<Finding> {
    let enabled = each(listing, "mcp", "enabled").filter(|(_, enabled)| **enabled == true);
    let findings = join_all(enabled.map(|(name, _)| mcp_server(patient, name, home))).await;
    if findings.is_empty() { vec![Area::Mcp.ok("no server is set up")] } else { findings }
}

async fn mcp_server(patient: &Patient, name: &str, home: &Home) -> Finding {
    let (mount, name) = (mcp::mount(name), mcp::segment(name));
    let problem = match patient.ask(&mount, mcp::CONNECT, ()).await {
        Ok(Overview { connected: true, tools, .. }) => {
            return Area::Mcp.ok(format_args!("{mount} is connected. Tools: {}", tools.len()));
        }
        Ok(overview) => overview.problem.unwrap_or_else(|| format!("{mount} is not connected")),
        Err(error) => error.message,
    };
    let (login, tokens) =
        (format!("mountbus mcp login {name}"), home.path().join(format!("mcp-tokens/{mount}.json")));
    match problem.contains(&login) {
        true if patient.is_rehearsal() && tokens.exists() => Area::Mcp.warning(
            format_args!("{mount} answers, and its stored login was not tried, since that could renew it"),
            "try it with `mountbus mcp`",
        ),
        true => Area::Mcp.fault(problem, format_args!("sign in with `{login}`")),
        false => Area::Mcp.fault(
            problem,
            format_args!("start it, correct its settings, or run `mountbus mcp remove {name}`"),
        ),
    }
}

pub async fn cluster(patient: &Patient, listing: &Listing) -> Finding {
    if value(listing, "cluster.url").and_then(Value::as_array).is_none_or(Vec::is_empty) {
        return Area::Cluster.ok("none is set up");
    }
    match patient.ask(cluster::MOUNT, cluster::STATUS, ()).await {
        Err(error) if error.code == Code::NoSuchMount => Area::Cluster
            .warning("the settings name a cluster that the server has not joined", "start the server again"),
        Ok(Status { problem: Some(problem), .. }) | Err(Error { message: problem, .. }) => Area::Cluster
            .fault(problem, "start NATS, or correct the table `cluster` and start the server again"),
        Ok(Status { down, .. }) if !down.is_empty() => Area::Cluster.warning(
            format_args!("these nodes hold sessions, and are down: {}", down.join(", ")),
            r#"start them, or give one up with `mountbus call system.cluster forget '{"node":"NAME"}'`"#,
        ),
        Ok(Status { node, .. }) if patient.is_rehearsal() => {
            Area::Cluster.ok(format_args!("NATS lets node {node} in"))
        }
        Ok(Status { node, up, .. }) => {
            Area::Cluster.ok(format_args!("node {node} is connected. Other nodes: {}", up.len()))
        }
    }
}
