//! What `select!` and `join!` have in common.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident};

use crate::cursor::{Cursor, Result};

/// What comes before the arms.
pub(crate) struct Preamble {
    /// The module that an expansion calls into. A `macro_rules` wrapper passes it first, as
    /// `[$crate::module]`, so that the crate may have any name.
    pub(crate) support: TokenStream,
    pub(crate) is_biased: bool,
}

/// Reads the preamble, and leaves the arms to `expand_arms`.
pub(crate) fn expand(
    input: TokenStream,
    expand_arms: impl FnOnce(Preamble, Cursor<'_>) -> Result<TokenStream>,
) -> TokenStream {
    let tokens: Vec<_> = input.into_iter().collect();
    let [TokenTree::Group(support), rest @ ..] = &tokens[..] else {
        return Cursor(&tokens).error("use this macro through `wakep`").into_token_stream();
    };
    let mut after_biased = Cursor(rest);
    let is_biased = after_biased.eat("biased") && after_biased.eat(";");
    let arms = if is_biased { after_biased } else { Cursor(rest) };
    expand_arms(Preamble { support: support.stream(), is_biased }, arms)
        .unwrap_or_else(ToTokens::into_token_stream)
}

/// A local variable that the caller's code cannot name.
pub(crate) fn local(name: &str, index: usize) -> Ident {
    format_ident!("{name}_{index}", span = Span::mixed_site())
}
