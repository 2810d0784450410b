//! Reading a macro's input token by token, and reporting mistakes in it.
//!
//! The macros only cut their input into pieces, which the compiler then parses. That spares every
//! user the build of syn.

use proc_macro2::{Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};

/// A mistake in a macro's input. It expands to a `compile_error!`.
#[derive(Debug)]
pub(crate) struct Error {
    pub(crate) span: Span,
    pub(crate) message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }
}

impl ToTokens for Error {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let message = &self.message;
        tokens.extend(quote_spanned!(self.span=> ::core::compile_error! { #message }));
    }
}

/// The tokens that are still to be read. A bracketed group is one token.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a>(pub(crate) &'a [TokenTree]);

impl<'a> Cursor<'a> {
    pub(crate) fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn span(self) -> Span {
        self.0.first().map_or_else(Span::call_site, TokenTree::span)
    }

    pub(crate) fn error(self, message: impl Into<String>) -> Error {
        Error::new(self.span(), message)
    }

    pub(crate) fn next(&mut self) -> Option<&'a TokenTree> {
        self.0.split_off_first()
    }

    /// Whether `text`, a word or an operator, comes next.
    pub(crate) fn sees(mut self, text: &str) -> bool {
        self.eat(text)
    }

    /// Passes `text`, a word or an operator, if it comes next.
    pub(crate) fn eat(&mut self, text: &str) -> bool {
        let spells = |(index, character)| {
            matches!(self.0.get(index), Some(TokenTree::Punct(mark)) if mark.as_char() == character
                && (index + 1 == text.len() || mark.spacing() == Spacing::Joint))
        };
        let length = match self.0.first() {
            Some(TokenTree::Ident(word)) if word == text => 1,
            _ if text.char_indices().all(spells) => text.len(),
            _ => return false,
        };
        self.0 = &self.0[length..];
        true
    }

    pub(crate) fn eat_any(&mut self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.eat(text))
    }

    pub(crate) fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.error(format!("expected `{text}`"))) }
    }

    /// Moves up to the next `text`, or to the end.
    pub(crate) fn skip_to(&mut self, text: &str) {
        while !self.sees(text) && self.next().is_some() {}
    }

    /// Passes `<...>` if it comes next.
    pub(crate) fn eat_generics(&mut self) -> bool {
        if self.sees("<=") || self.sees("<<=") || !self.eat("<") {
            return false;
        }
        while !self.is_empty() && !self.eat(">") {
            if !(self.eat("->") || self.eat_generics()) {
                self.next();
            }
        }
        true
    }

    /// The tokens that `pass` moves over.
    pub(crate) fn take(&mut self, pass: impl FnOnce(&mut Self)) -> TokenStream {
        let start = self.0;
        pass(self);
        start[..start.len() - self.0.len()].iter().cloned().collect()
    }
}
