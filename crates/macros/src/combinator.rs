//! What `select!` and `join!` have in common.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};

/// The module that an expansion calls into. A `macro_rules` wrapper passes it first, as
/// `[$crate::module]`, so that the crate may have any name.
pub(crate) struct SupportPath(TokenStream);

impl Parse for SupportPath {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let path;
        syn::bracketed!(path in input);
        path.parse().map(Self)
    }
}

impl ToTokens for SupportPath {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.0.to_tokens(tokens);
    }
}

/// Consumes `biased;` if it comes next, and returns whether it did.
pub(crate) fn parse_biased(input: ParseStream<'_>) -> syn::Result<bool> {
    syn::custom_keyword!(biased);
    let is_biased = input.peek(biased) && input.peek2(syn::Token![;]);
    if is_biased {
        input.parse::<biased>()?;
        input.parse::<syn::Token![;]>()?;
    }
    Ok(is_biased)
}

/// A local variable that the caller's code cannot name.
pub(crate) fn local(name: &str, index: usize) -> syn::Ident {
    quote::format_ident!("{name}_{index}", span = proc_macro2::Span::mixed_site())
}
