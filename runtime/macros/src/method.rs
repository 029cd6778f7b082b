//! Reads one method of an actor's `impl` block.

use syn::{
    Attribute, Error, Expr, ExprLit, FnArg, Ident, ImplItemFn, Lit, LitInt, LitStr, Meta, ReceiverKind,
    Result, Type,
};

const DEFAULT_DEADLINE_SECS: u64 = 30;

pub struct Method {
    pub role: Role,
    pub ident: Ident,
    pub docs: String,
    pub is_async: bool,
    pub takes_mut: bool,
    pub arguments: Vec<Argument>,
}

pub enum Role {
    Op(Options),
    Snapshot,
    OnStop,
}

pub struct Options {
    pub name: String,
    pub effect: Ident,
    pub deadline_secs: u64,
    pub internal: bool,
    pub people_only: bool,
    pub access: Ident,
}

pub enum Argument {
    Payload(Box<Type>),
    Call,
}

impl Method {
    /// Takes our attribute off the method. A method without one is an ordinary method.
    pub fn take(function: &mut ImplItemFn) -> Result<Option<Self>> {
        let ours = |attribute: &Attribute| {
            ["op", "declared_ops", "snapshot", "on_stop"].iter().any(|name| attribute.path().is_ident(name))
        };
        let Some(position) = function.attrs.iter().position(ours) else { return Ok(None) };
        let attribute = function.attrs.remove(position);
        let signature = &function.sig;
        let role = if attribute.path().is_ident("op") {
            Role::Op(Options::parse(&attribute, &signature.ident)?)
        } else if attribute.path().is_ident("declared_ops") {
            Role::Op(Options::internal("$declared", "Write", &signature.ident))
        } else if attribute.path().is_ident("snapshot") {
            Role::Snapshot
        } else {
            Role::OnStop
        };
        let Some(ReceiverKind::Reference(_, _, mutability)) =
            signature.receiver().map(|receiver| &receiver.kind)
        else {
            return Err(Error::new_spanned(signature, "take `&self` or `&mut self`"));
        };
        let arguments = signature.inputs.iter().filter_map(|input| match input {
            FnArg::Receiver(_) => None,
            FnArg::Typed(typed) if is_call(&typed.ty) => Some(Argument::Call),
            FnArg::Typed(typed) => Some(Argument::Payload(typed.ty.clone())),
        });
        let method = Self {
            role,
            ident: signature.ident.clone(),
            docs: docs(&function.attrs),
            is_async: signature.asyncness.is_some(),
            takes_mut: mutability.is_some(),
            arguments: arguments.collect(),
        };
        let payloads =
            method.arguments.iter().filter(|argument| matches!(argument, Argument::Payload(_))).count();
        let complaint = match method.role {
            Role::Op(_) if payloads > 1 => "an op takes one payload; put these arguments in a struct",
            Role::Op(_) if matches!(method.payload(), Some(Type::Reference(_))) => {
                "an op takes its payload by value"
            }
            Role::Snapshot if payloads > 0 => "a snapshot takes no payload",
            Role::OnStop if !method.arguments.is_empty() => "`on_stop` takes no arguments",
            _ => return Ok(Some(method)),
        };
        Err(Error::new_spanned(&signature.inputs, complaint))
    }

    pub fn payload(&self) -> Option<&Type> {
        self.arguments.iter().find_map(|argument| match argument {
            Argument::Payload(payload) => Some(&**payload),
            Argument::Call => None,
        })
    }
}

impl Options {
    fn parse(attribute: &Attribute, method: &Ident) -> Result<Self> {
        let mut name = method.to_string().trim_start_matches("r#").to_owned();
        let (mut effect, mut deadline_secs, mut internal) = (None, DEFAULT_DEADLINE_SECS, false);
        let (mut people_only, mut access) = (false, "Granted");
        attribute.parse_nested_meta(|option| {
            match option.path.require_ident()?.to_string().as_str() {
                "read" => effect = Some("Read"),
                "write" => effect = Some("Write"),
                "dangerous" => effect = Some("Dangerous"),
                "internal" => internal = true,
                "name" => name = option.value()?.parse::<LitStr>()?.value(),
                "people_only" => people_only = true,
                "open" => access = "Open",
                "personal" => access = "Personal",
                "admin" => access = "Admin",
                "deadline_secs" => {
                    deadline_secs = option.value()?.parse::<LitInt>()?.base10_parse::<u32>()?.into()
                }
                _ => {
                    return Err(option.error(
                        "expected `read`, `write`, `dangerous`, `name`, `deadline_secs`, `people_only`, \
                        `open`, `personal`, `admin` or `internal`",
                    ));
                }
            }
            Ok(())
        })?;
        if ["$ping", "$introspect", "$snapshot", "$subscribe", "$declared"].contains(&name.as_str()) {
            return Err(Error::new_spanned(attribute, format!("the runtime answers `{name}` itself")));
        }
        let effect = effect.ok_or_else(|| {
            Error::new_spanned(attribute, "state the effect: `read`, `write` or `dangerous`")
        })?;
        let [effect, access] = [effect, access].map(|variant| Ident::new(variant, method.span()));
        Ok(Self { name, effect, deadline_secs, internal, people_only, access })
    }

    pub fn internal(name: &str, effect: &str, method: &Ident) -> Self {
        let effect = Ident::new(effect, method.span());
        Self {
            name: name.into(),
            effect,
            deadline_secs: DEFAULT_DEADLINE_SECS,
            internal: true,
            people_only: false,
            access: Ident::new("Granted", method.span()),
        }
    }
}

fn is_call(argument: &Type) -> bool {
    let Type::Reference(reference) = argument else { return false };
    matches!(&*reference.elem, Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "Call"))
}

pub fn docs(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter(|attribute| attribute.path().is_ident("doc")).filter_map(|doc| {
        match &doc.meta {
            Meta::NameValue(pair) => match &pair.value {
                Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value().trim().to_owned()),
                _ => None,
            },
            _ => None,
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}
