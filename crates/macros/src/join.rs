//! `join!` and `try_join!`.

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Expr, Token};

use crate::combinator::{SupportPath, local, parse_biased};

pub(crate) struct Join {
    support: SupportPath,
    is_biased: bool,
    futures: Punctuated<Expr, Token![,]>,
}

impl Parse for Join {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (support, is_biased) = (input.parse()?, parse_biased(input)?);
        Ok(Self { support, is_biased, futures: Punctuated::parse_terminated(input)? })
    }
}

impl Join {
    /// Expands to the tuple of the outputs.
    pub(crate) fn expand(&self) -> TokenStream {
        let span = Span::mixed_site();
        let check =
            quote_spanned!(span=> ::core::result::Result::<_, ::core::convert::Infallible>::Ok);
        let joined = self.joined(&check);
        quote_spanned!(span=> #joined.unwrap_or_else(|never: ::core::convert::Infallible| match never {}))
    }

    /// Expands to the first error, or else the tuple of the successes.
    pub(crate) fn expand_try(&self) -> TokenStream {
        self.joined(&quote_spanned!(Span::mixed_site()=> ::core::convert::identity))
    }

    /// `check` is the function that turns an output into a `Result`.
    fn joined(&self, check: &TokenStream) -> TokenStream {
        let Self { support, is_biased, futures: expressions } = self;
        let count = expressions.len();
        let (indices, expressions) = (0..count, expressions.iter());
        let futures: Vec<_> = (0..count).map(|index| local("future", index)).collect();
        let outputs: Vec<_> = (0..count).map(|index| local("output", index)).collect();
        quote_spanned! {Span::mixed_site()=> ::core::convert::identity({
            #(
                let #futures = ::core::future::IntoFuture::into_future(#expressions);
                let mut #futures = ::core::pin::pin!(::core::option::Option::Some(#futures));
                let mut #outputs = ::core::option::Option::None;
            )*
            let joined = #support::all(#count, #is_biased, |arm, _cx| match arm {
                #(#indices => #support::poll_arm(#futures.as_mut(), &mut #outputs, #check, _cx),)*
                _ => ::core::unreachable!(),
            })
            .await;
            joined.map(|()| (#(#outputs.unwrap(),)*))
        })}
    }
}
