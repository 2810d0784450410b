//! `select!`: parses the arms and expands to a `Select` future and a `match` on its outcome.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote_spanned};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Pat, Token};

use crate::combinator::{SupportPath, local, parse_biased};

/// `pattern = future, if guard => handler`
struct Arm {
    pattern: Pat,
    future: Expr,
    guard: Option<Expr>,
    handler: Expr,
}

pub(crate) struct Select {
    support: SupportPath,
    is_biased: bool,
    arms: Vec<Arm>,
    /// Runs if no arm is ready.
    default: Option<Expr>,
    /// Runs if every arm is disabled.
    otherwise: Option<Expr>,
}

impl Parse for Arm {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        if input.peek(Token![=>]) || !input.peek(Token![=]) {
            return Err(input.error("expected `=`: an arm is `pattern = future => handler`"));
        }
        input.parse::<Token![=]>()?;
        let future = input.parse()?;
        let guard = match input.parse::<Option<Token![,]>>()? {
            Some(_) => Some(input.parse::<Token![if]>().and_then(|_| input.parse())?),
            None => None,
        };
        Ok(Self { pattern, future, guard, handler: parse_handler(input)? })
    }
}

/// Parses `=> handler,`. As in a `match`, a block needs no comma.
fn parse_handler(input: ParseStream<'_>) -> syn::Result<Expr> {
    input.parse::<Token![=>]>()?;
    let handler = Expr::parse_with_earlier_boundary_rule(input)?;
    let is_block = matches!(
        handler,
        Expr::Block(_)
            | Expr::Group(_)
            | Expr::If(_)
            | Expr::Match(_)
            | Expr::Loop(_)
            | Expr::While(_)
            | Expr::ForLoop(_)
            | Expr::Unsafe(_)
    );
    if input.peek(Token![,]) || !(is_block || input.is_empty()) {
        input.parse::<Token![,]>()?;
    }
    Ok(handler)
}

impl Parse for Select {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (support, is_biased) = (input.parse()?, parse_biased(input)?);
        if input.is_empty() {
            return Err(input.error("`select!` needs at least one arm"));
        }
        let (mut arms, mut default, mut otherwise) = (Vec::new(), None, None);
        while !input.is_empty() {
            let (name, span, slot) = if input.peek(Token![default]) && input.peek2(Token![=>]) {
                ("default", input.parse::<Token![default]>()?.span, &mut default)
            } else if input.peek(Token![else]) {
                ("else", input.parse::<Token![else]>()?.span, &mut otherwise)
            } else {
                arms.push(input.parse()?);
                continue;
            };
            if slot.replace(parse_handler(input)?).is_some() {
                return Err(Error::new(span, format!("`select!` can have only one `{name}`")));
            }
        }
        Ok(Self { support, is_biased, arms, default, otherwise })
    }
}

impl Select {
    pub(crate) fn expand(&self) -> TokenStream {
        let Self { support, is_biased, arms, default, otherwise } = self;
        let span = Span::mixed_site();
        let count = arms.len();
        let indices = 0..count;
        let futures: Vec<_> = (0..count).map(|index| local("future", index)).collect();
        let variants: Vec<_> = (0..count).map(|index| format_ident!("Arm{index}")).collect();
        let patterns: Vec<_> = arms.iter().map(|arm| &arm.pattern).collect();
        let expressions = arms.iter().map(|arm| &arm.future);
        let handlers = arms.iter().map(|arm| &arm.handler);
        let guards = arms.iter().map(|arm| match &arm.guard {
            Some(guard) => quote_spanned!(span=> #guard),
            None => quote_spanned!(span=> true),
        });
        let inferred = arms.iter().map(|_| <Token![_]>::default());
        let has_default = default.is_some();
        let fallbacks = match (default, otherwise) {
            (Some(default), None) => quote_spanned! {span=>
                #support::Outcome::NoneReady | #support::Outcome::AllDisabled => #default,
            },
            (_, Some(otherwise)) => {
                let default = default.iter();
                quote_spanned! {span=>
                    #(#support::Outcome::NoneReady => #default,)*
                    #support::Outcome::AllDisabled => #otherwise,
                }
            }
            (None, None) => quote_spanned! {span=>
                #support::Outcome::AllDisabled => ::core::panic!(
                    "all arms of this `select!` are disabled, and it has no `else` or `default`"
                ),
            },
        };

        // The futures are dropped before a handler runs, so that it can use what they borrowed.
        // A pattern is tested by a guard that always fails: bindings move only once it has passed.
        quote_spanned! {span=> {
            enum __WakepSelected<#(#variants),*> { #(#variants(#variants)),* }
            #[allow(unused_mut)]
            let mut outcome = {
                let enabled: [bool; #count] = [#(#guards),*];
                #(
                    let #futures = ::core::future::IntoFuture::into_future(#expressions);
                    let mut #futures = ::core::pin::pin!(#futures);
                )*
                let outcome = #support::Select::new(enabled, #is_biased, #has_default, |arm, _cx| {
                    match arm {
                        #(
                            #[allow(warnings, clippy::all, clippy::pedantic)]
                            #indices => {
                                let mut output = ::core::task::ready!(
                                    ::core::future::Future::poll(#futures.as_mut(), _cx)
                                );
                                let mut is_match = false;
                                match output {
                                    #patterns if { is_match = true; false } => ::core::unreachable!(),
                                    _ => {}
                                }
                                ::core::task::Poll::Ready(match is_match {
                                    true => ::core::option::Option::Some(__WakepSelected::#variants(output)),
                                    false => ::core::option::Option::None,
                                })
                            }
                        )*
                        _ => ::core::task::Poll::<::core::option::Option<__WakepSelected<#(#inferred),*>>>::Pending,
                    }
                })
                .await;
                outcome
            };
            match outcome {
                #(#support::Outcome::Arm(__WakepSelected::#variants(#patterns)) => #handlers,)*
                #fallbacks
                #[allow(unreachable_patterns)]
                _ => ::core::unreachable!(),
            }
        }}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error_of(arms: &str) -> String {
        syn::parse_str::<Select>(&format!("[support] {arms}")).err().expect("an error").to_string()
    }

    #[test]
    fn mistakes_get_errors_that_name_them() {
        assert!(error_of("biased;").contains("at least one arm"));
        assert!(error_of("x => 1").contains("`pattern = future => handler`"));
        assert!(error_of("x = f, ready => 1").contains("expected `if`"));
        assert!(error_of("x = f => 1 y = g => 2").contains("expected `,`"));
        assert!(error_of("default => 1, default => 2").contains("only one `default`"));
        assert!(error_of("else => 1, else => 2").contains("only one `else`"));
    }
}
