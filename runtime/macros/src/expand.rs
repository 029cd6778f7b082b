//! Writes the `Actor` implementation: a table that describes the ops, and one that calls them.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, ImplItem, ItemImpl, Result, Type};

use crate::method::{Argument, Method, Options, Role, docs};

pub fn actor(root: &TokenStream, options: TokenStream, item: TokenStream) -> TokenStream {
    expand(&quote!(#root::expansion), options, item).unwrap_or_else(Error::into_compile_error)
}

fn expand(api: &TokenStream, options: TokenStream, item: TokenStream) -> Result<TokenStream> {
    if !options.is_empty() {
        return Err(Error::new_spanned(options, "`actor` takes no options"));
    }
    let mut block: ItemImpl = syn::parse2(item)?;
    let (mut names, mut specs, mut handlers, mut on_stop) = (Vec::new(), Vec::new(), Vec::new(), None);
    for item in &mut block.items {
        let ImplItem::Fn(function) = item else { continue };
        let Some(method) = Method::take(function)? else { continue };
        let options = match &method.role {
            Role::Op(options) => options,
            Role::Snapshot => &Options::internal("$snapshot", "Read", &method.ident),
            Role::OnStop => {
                let call = invocation(&method);
                on_stop = Some(quote!(Some(|actor| Box::pin(async move { #call }))));
                continue;
            }
        };
        if names.contains(&options.name) {
            return Err(Error::new_spanned(
                &method.ident,
                format!("there is already an op named `{}`", options.name),
            ));
        }
        names.push(options.name.clone());
        specs.push(spec(api, &method, options));
        handlers.push(handler(api, &method));
    }

    let actor = &block.self_ty;
    let Type::Path(path) = &**actor else {
        return Err(Error::new_spanned(actor, "an actor is a named type"));
    };
    let name = path.path.segments.last().map(|last| last.ident.to_string());
    let description = docs(&block.attrs);
    let on_stop = on_stop.unwrap_or_else(|| quote!(None));
    let (generics, _, bounds) = block.generics.split_for_impl();
    Ok(quote! {
        #block

        impl #generics #api::Actor for #actor #bounds {
            const CLASS: &'static #api::Class = &#api::Class { name: #name, description: #description, ops: &[#(#specs),*] };
            const HANDLERS: &'static [#api::Handler<Self>] = &[#(#handlers),*];
            const ON_STOP: Option<#api::StopHook<Self>> = #on_stop;
        }
    })
}

fn spec(api: &TokenStream, method: &Method, options: &Options) -> TokenStream {
    let Options { name, effect, deadline_secs, internal, people_only, access } = options;
    let Method { docs, is_async, takes_mut, .. } = method;
    let takes_call = method.arguments.iter().any(|argument| matches!(argument, Argument::Call));
    let schemas = if *internal {
        quote!(None)
    } else {
        let payload = method.payload().map_or_else(|| quote!(#api::NoPayload), |payload| quote!(#payload));
        let value = value(api, method);
        // The closure is never called. It lets the compiler name the reply's type.
        quote!(Some(|| #api::schemas(async |actor: &mut Self, payload: #payload, call: Option<#api::Call>| Ok(#value))))
    };
    quote! {
        #api::OpSpec {
            name: #name,
            description: #docs,
            effect: #api::Effect::#effect,
            people_only: #people_only,
            access: #api::Access::#access,
            deadline: ::std::time::Duration::from_secs(#deadline_secs),
            exclusive: #takes_mut,
            awaits: #is_async,
            takes_call: #takes_call,
            schemas: #schemas,
        }
    }
}

fn handler(api: &TokenStream, method: &Method) -> TokenStream {
    let value = value(api, method);
    let decode = method.payload().map(|payload| quote!(let payload: #payload = input.into_payload()?;));
    let body = match method.role {
        Role::Snapshot => quote!(#api::snapshot(input, &#value)),
        _ => quote!(#decode Ok(#api::Reply::into_output(#value))),
    };
    let variant = format_ident!(
        "{}{}",
        if method.is_async { "Async" } else { "" },
        if method.takes_mut { "Mut" } else { "Ref" }
    );
    let body = if method.is_async { quote!(Box::pin(async move { #body })) } else { quote!({ #body }) };
    quote!(#api::Handler::#variant(|actor, input, call| #body))
}

/// The method's value, with its error returned early.
fn value(api: &TokenStream, method: &Method) -> TokenStream {
    let call = invocation(method);
    quote!({
        #[allow(unused_imports)]
        use #api::Plain as _;
        #api::Returned(#call).into_result()?
    })
}

fn invocation(method: &Method) -> TokenStream {
    let ident = &method.ident;
    let arguments = method.arguments.iter().map(|argument| match argument {
        Argument::Payload(_) => quote!(payload),
        Argument::Call => quote!(call.as_ref().expect("the op's spec asks for its call")),
    });
    let wait = method.is_async.then(|| quote!(.await));
    quote!(Self::#ident(actor, #(#arguments),*) #wait)
}
