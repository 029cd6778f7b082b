//! Reads the servers in the JSON of Claude, Cursor, VS Code, Gemini CLI, Windsurf and their like.

use std::{
    env,
    fmt::Display,
    fs::File,
    path::{self, Path, PathBuf},
};

use clap::Args;
use mountbus::{Client, Code, Error, Result, protocol::mcp::segment};
use serde_json::{Map, Value, json};

use super::{Servers, set};
use crate::cli::{
    input::read_text,
    output::{note, print},
};

#[derive(Args)]
pub struct Import {
    /// A file with `mcpServers` or `servers`. A - stands for standard input
    file: PathBuf,
    #[arg(skip)]
    servers: Map<String, Value>,
}

impl Import {
    pub fn read_input(&mut self) -> Result<()> {
        let name = self.file.display().to_string();
        let unfit =
            |why: &dyn Display| Error::new(Code::BadPayload, format_args!("cannot import {name}: {why}"));
        let not_json = |cause: &dyn Display| unfit(&format_args!("it is not JSON: {cause}"));
        let mut text = match &*name {
            "-" => read_text(std::io::stdin(), "standard input")?,
            _ => read_text(File::open(&self.file).map_err(|cause| unfit(&cause))?, &name)?,
        };
        // Editors allow comments and trailing commas in these files.
        json_strip_comments::strip(&mut text).map_err(|cause| not_json(&cause))?;
        match text.trim_start().chars().next() {
            Some('{') => {}
            Some(_) => return Err(not_json(&"it must start with `{`; remove what comes before that")),
            None => return Err(unfit(&"it is empty")),
        }
        let document: Value = serde_json::from_str(&text).map_err(|cause| not_json(&cause))?;
        let within = field(&document, &["mcp"]).unwrap_or(&document);
        let table =
            field(&document, &["mcpServers"]).or(field(within, &["servers"])).and_then(Value::as_object);
        self.servers = table.ok_or_else(|| unfit(&"it has no `mcpServers` or `servers`"))?.clone();
        Ok(())
    }

    /// No server that is there is changed, and one that is unfit does not stop the others.
    pub async fn run(self, client: &Client, known: &Servers) -> Result<()> {
        let (project, mut added, mut unfit) = (project_of(&self.file), Vec::new(), 0);
        for (name, theirs) in &self.servers {
            let numbered = (2..).map(|number| format!("{}-{number}", segment(name)));
            let ours = [segment(name)].into_iter().chain(numbered).find(|ours| !added.contains(ours));
            let ours = ours.expect("there are always more numbers");
            added.push(ours.clone());
            if known.find(&ours).is_ok() {
                note(format_args!("mcp.{ours} is there already, and stays as it is."));
                continue;
            }
            let outcome = match convert(theirs, &project) {
                Ok(server) => set(client, &ours, server).await,
                Err(why) => Err(Error::failed(why)),
            };
            match outcome {
                Ok(()) => print(&format!("mcp.{ours}\n"))?,
                Err(why) => {
                    unfit += 1;
                    note(format_args!("Left out `{name}`: {why}."));
                }
            }
        }
        match unfit {
            0 => Ok(()),
            _ => Err(Error::new(
                Code::BadConfig,
                format_args!("{unfit} of {} were left out", self.servers.len()),
            )),
        }
    }
}

/// The first of these fields, in any letter case.
fn field<'a>(object: &'a Value, names: &[&str]) -> Option<&'a Value> {
    let is_wanted = |name: &str| names.iter().any(|wanted| wanted.eq_ignore_ascii_case(name.trim()));
    object
        .as_object()?
        .iter()
        .find(|(name, value)| is_wanted(name) && !value.is_null())
        .map(|(_, value)| value)
}

/// The folder that holds `.vscode/mcp.json`, or `.mcp.json`.
fn project_of(file: &Path) -> PathBuf {
    let file = path::absolute(file).unwrap_or_default();
    let is_hidden =
        |folder: &Path| folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    file.ancestors().skip(1).find(|folder| !is_hidden(folder)).unwrap_or(&file).into()
}

fn convert(theirs: &Value, project: &Path) -> Result<Value, &'static str> {
    let kind = field(theirs, &["type", "transport"]).and_then(Value::as_str).unwrap_or_default();
    if kind.trim().eq_ignore_ascii_case("sse") {
        return Err(
            "it uses the old SSE transport; add its Streamable HTTP address, which often ends in /mcp",
        );
    }
    if field(theirs, &["envFile"]).is_some() {
        return Err("it reads an `envFile`; add it with `mountbus mcp add`, and its variables with --env");
    }
    let fields: &[(&str, &[&str])] = match field(theirs, &["command"]) {
        Some(_) => &[("command", &["command"]), ("args", &["args"]), ("env", &["env"]), ("cwd", &["cwd"])],
        None => &[("url", &["url", "serverUrl", "httpUrl"]), ("headers", &["headers"])],
    };
    let mut ours = json!({});
    for (name, spellings) in fields {
        if let Some(value) = field(theirs, spellings) {
            ours[name] = with_variables(value, project);
        }
    }
    if ours.get("command").or(ours.get("url")).is_none() {
        return Err("it has neither a `command` nor a `url`");
    }
    let is_relative = |path: &Value| {
        path.as_str().is_some_and(|path| {
            path.starts_with('.') || project.join(path).is_file() && !path.starts_with('/')
        })
    };
    let words = ours["args"].as_array().into_iter().flatten().chain(ours.get("command"));
    match ours["cwd"].as_str() {
        Some(folder) if !folder.starts_with(['~', '$']) => ours["cwd"] = json!(project.join(folder)),
        None if words.into_iter().any(is_relative) => ours["cwd"] = json!(project),
        _ => {}
    }
    if field(theirs, &["disabled"]) == Some(&json!(true))
        || field(theirs, &["enabled"]) == Some(&json!(false))
    {
        ours["enabled"] = json!(false);
    }
    Ok(ours)
}

/// Fills in an editor's own variables. What it would prompt for, `${input:api-key}`, comes from `${API_KEY}`.
fn with_variables(value: &Value, project: &Path) -> Value {
    match value {
        Value::Array(items) => items.iter().map(|item| with_variables(item, project)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| (name.clone(), with_variables(value, project))).collect()
        }
        Value::String(text) => {
            let mut text = text
                .replace("${workspaceFolder}", &project.to_string_lossy())
                .replace("${userHome}", &env::home_dir().unwrap_or_default().to_string_lossy());
            while let Some((before, rest)) = text.split_once("${input:")
                && let Some((input, after)) = rest.split_once('}')
            {
                let variable = segment(input).replace('-', "_").to_uppercase();
                note(format_args!(
                    "Set the variable {variable} for mountbus: it stands for the input `{input}`."
                ));
                text = format!("{before}${{{variable}}}{after}");
            }
            text.into()
        }
        Value::Null => Value::Null,
        Value::Number(_) | Value::Bool(_) => value.to_string().into(),
    }
}
