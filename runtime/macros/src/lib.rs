//! The `#[actor]` attribute. Use it through `mountbus` or `mountbus-runtime`, where it is documented.

mod expand;
mod method;

use proc_macro::TokenStream;
use quote::quote;

#[proc_macro_attribute]
pub fn actor(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::actor(&quote!(::mountbus_runtime), options.into(), item.into()).into()
}

/// The same attribute, for programs that depend on `mountbus` alone.
#[proc_macro_attribute]
pub fn mountbus_actor(options: TokenStream, item: TokenStream) -> TokenStream {
    expand::actor(&quote!(::mountbus), options.into(), item.into()).into()
}
