//! The model's own chat template, run as `transformers` runs it.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    thread,
};

use minijinja::{
    AutoEscape, Environment, ErrorKind, context,
    machinery::{self, CodeGenerator, Instructions},
    syntax::SyntaxConfig,
    value::{Kwargs, Serde},
};
use serde::Serialize;
use serde_json::{Value, json, ser::Formatter};

use crate::{Error, Message, Request, Result, Role, file::ModelFile, vocabulary::Vocabulary, weighing};

pub const CALL_OPEN: &str = "<tool_call>";
pub const CALL_CLOSE: &str = "</tool_call>";

const NAME: &str = "chat";
const MAX_SOURCE_BYTES: usize = 64 << 10;
/// Steps that a template may take, and more for each message and tool. One that loops for ever stops there.
const FUEL: u64 = 200_000;
const FUEL_FOR_EACH: u64 = 2000;
const MAX_FUEL: u64 = 8_000_000;
/// Each step, and each byte of source, can nest a value one level deeper. Only the stack that is used takes memory.
const STACK_BYTES_A_STEP: usize = 256;
const COMPILING_STACK_BYTES: usize = 2048 * MAX_SOURCE_BYTES;

pub struct Template {
    environment: Environment<'static>,
    source: String,
    pub takes_tools: bool,
}

impl Template {
    pub fn new(file: &ModelFile) -> Result<Self> {
        let mut environment = Environment::new();
        environment.set_syntax(
            SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build().map_err(failed)?,
        );

        environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_filter("tojson", to_json);
        environment.add_filter(weighing::FILTER, weighing::weigh);
        // It writes out every variable, unweighed.
        environment.remove_global("debug");
        environment.add_function("raise_exception", |message: String| -> Result<(), _> {
            Err(minijinja::Error::new(ErrorKind::InvalidOperation, message))
        });
        environment.add_global("bos_token", file.first_token.clone().unwrap_or_default());
        environment.add_global("eos_token", file.last_token.clone().unwrap_or_default());
        if file.template.len() > MAX_SOURCE_BYTES {
            return Err(Error::Template(format!("it is longer than {} KiB", MAX_SOURCE_BYTES >> 10)));
        }
        let mut template = Self { environment, source: file.template.clone(), takes_tools: false };
        with_stack(COMPILING_STACK_BYTES, || template.compile().map(drop).map_err(failed))?;
        let tool =
            json!({"name": "a_probe", "description": "", "parameters": {"type": "object", "properties": {}}});
        let probe =
            template.run(&json!([{"role": "user", "content": "Hi"}]), &json!([as_function(tool)]), true);
        template.takes_tools = probe.is_ok_and(|prompt| {
            ["a_probe", CALL_OPEN, "\"arguments\""].iter().all(|sign| prompt.contains(sign))
        });
        Ok(template)
    }

    pub fn render(&self, request: &Request, vocabulary: &Vocabulary) -> Result<String> {
        let (mut messages, mut tools) = match self.takes_tools {
            true => (
                request.messages.iter().map(with_calls).collect(),
                request.tools.iter().map(as_function).collect(),
            ),
            false => (in_words(&request.messages), json!([])),
        };
        vocabulary.defuse(&mut messages);
        vocabulary.defuse(&mut tools);
        self.run(&messages, &tools, request.options.thinking)
    }

    fn run(&self, messages: &Value, tools: &Value, thinking: bool) -> Result<String> {
        let tools = tools.as_array().filter(|tools| !tools.is_empty());
        let parts = messages.as_array().map_or(0, Vec::len) + tools.map_or(0, Vec::len);
        let (mut environment, fuel) =
            (self.environment.clone(), MAX_FUEL.min(FUEL + FUEL_FOR_EACH * parts as u64));
        environment.set_fuel(Some(fuel));
        with_stack(COMPILING_STACK_BYTES.max(fuel as usize * STACK_BYTES_A_STEP), || {
            let context = context! {
                messages => Serde(messages),
                tools => Serde(tools),
                add_generation_prompt => true,
                enable_thinking => thinking,
            };
            let (code, mut prompt) = (self.compile().map_err(failed)?, String::new());
            let mut output = machinery::make_string_output(&mut prompt);
            machinery::eval(&environment, &code, context, &BTreeMap::new(), &mut output, AutoEscape::None)
                .map_err(failed)?;
            drop(output);
            Ok(prompt)
        })
    }

    /// Without its blocks, which are for templates that extend each other.
    fn compile(&self) -> Result<Instructions<'_>, minijinja::Error> {
        let mut generator = CodeGenerator::new(NAME, &self.source);
        generator.compile_stmt(&machinery::parse(&self.source, NAME, self.environment.syntax().clone())?);
        let (mut code, _blocks) = generator.finish();
        weighing::add_to(&mut code)?;
        Ok(code)
    }
}

/// An overflow of the stack would end the whole process.
fn with_stack<T: Send>(bytes: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work);
        let worker = worker.map_err(|cause| Error::Template(cause.to_string()))?;
        worker.join().unwrap_or_else(|_| Err(Error::Template("it caused a panic".into())))
    })
}

fn failed(cause: minijinja::Error) -> Error {
    Error::Template(cause.to_string())
}

fn as_function(function: impl Serialize) -> Value {
    json!({"type": "function", "function": function})
}

fn with_calls(Message { role, text, reasoning, calls }: &Message) -> Value {
    let mut message = json!({"role": role, "content": text});
    if let Some(reasoning) = reasoning {
        message["reasoning_content"] = reasoning.as_str().into();
    }
    if !calls.is_empty() {
        message["tool_calls"] = calls.iter().map(as_function).collect();
    }
    message
}

/// For a template that knows no tools: another model's calls and their results as text, in roles that alternate.
fn in_words(messages: &[Message]) -> Value {
    let mut merged: Vec<(Role, Vec<String>)> = Vec::new();
    for Message { role, text, calls, .. } in messages {
        let (role, text) = match role {
            Role::Tool => (Role::User, format!("The tool answered: {text}")),
            _ => (*role, text.to_string()),
        };
        let calls =
            calls.iter().map(|call| format!("I called the tool {} with {}.", call.name, call.arguments));
        let parts = Some(text).filter(|text| !text.is_empty()).into_iter().chain(calls);
        match merged.last_mut() {
            Some((last, earlier)) if *last == role => earlier.extend(parts),
            _ => merged.push((role, parts.collect())),
        }
    }
    merged.into_iter().map(|(role, parts)| json!({"role": role, "content": parts.join("\n\n")})).collect()
}

/// As Python writes it, which is what the model was trained on. The built-in filter escapes for HTML.
fn to_json(value: &minijinja::Value, _layout: Kwargs) -> Result<String, minijinja::Error> {
    struct Spaced;

    impl Formatter for Spaced {
        fn begin_array_value<W: ?Sized + Write>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
            writer.write_all(if first { b"" } else { b", " })
        }

        fn begin_object_key<W: ?Sized + Write>(&mut self, writer: &mut W, first: bool) -> io::Result<()> {
            self.begin_array_value(writer, first)
        }

        fn begin_object_value<W: ?Sized + Write>(&mut self, writer: &mut W) -> io::Result<()> {
            writer.write_all(b": ")
        }
    }

    let mut text = Vec::new();
    value
        .serialize(&mut serde_json::Serializer::with_formatter(&mut text, Spaced))
        .map_err(|cause| minijinja::Error::new(ErrorKind::InvalidOperation, cause.to_string()))?;
    Ok(String::from_utf8_lossy(&text).into())
}
