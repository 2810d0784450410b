//! `#[main]` and `#[test]`: an async function becomes one that starts a runtime.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Error, LitBool, LitInt, LitStr, Path, Result, ReturnType, Signature, Type};

/// The builder's limit, checked here too so that the error comes at compile time.
const MAX_PROCS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Entry {
    Main,
    Test,
}

#[derive(Default)]
struct Options {
    procs: Option<usize>,
    start_paused: Option<bool>,
    path: Option<Path>,
}

/// A function whose body is left unparsed, so that the compiler reports its errors.
struct Function {
    attributes: Vec<Attribute>,
    visibility: syn::Visibility,
    signature: Signature,
    body: proc_macro2::Group,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        Ok(Self {
            attributes: input.call(Attribute::parse_outer)?,
            visibility: input.parse()?,
            signature: input.parse()?,
            body: input.parse()?,
        })
    }
}

impl Options {
    fn parse(arguments: TokenStream) -> Result<Self> {
        let mut options = Self::default();
        let parser = syn::meta::parser(|option| {
            let name = option.path.to_token_stream().to_string();
            let repeated = match name.as_str() {
                "procs" => options.procs.replace(parse_procs(option.value()?)?).is_some(),
                "start_paused" => options
                    .start_paused
                    .replace(option.value()?.parse::<LitBool>()?.value)
                    .is_some(),
                "crate" => {
                    options.path.replace(option.value()?.parse::<LitStr>()?.parse()?).is_some()
                }
                "worker_threads" => return Err(option.error("wakep calls this option `procs`")),
                "flavor" => {
                    return Err(option
                        .error("wakep has one flavor; for one task at a time, use `procs = 1`"));
                }
                _ => {
                    return Err(option.error(format!(
                        "unknown option `{name}`; the options are `procs`, `start_paused` and `crate`"
                    )));
                }
            };
            if repeated { Err(option.error(format!("`{name}` is set twice"))) } else { Ok(()) }
        });
        parser.parse2(arguments)?;
        Ok(options)
    }
}

fn parse_procs(value: ParseStream<'_>) -> Result<usize> {
    let span = value.span();
    let procs = value.parse::<LitInt>().and_then(|literal| literal.base10_parse());
    procs.ok().filter(|procs| (1..=MAX_PROCS).contains(procs)).ok_or_else(|| {
        Error::new(span, format!("`procs` must be a whole number from 1 to {MAX_PROCS}"))
    })
}

/// The name under which the calling package depends on wakep.
fn default_path() -> TokenStream {
    let name = match crate_name("wakep") {
        Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
        _ => format_ident!("wakep"),
    };
    quote!(::#name)
}

pub(crate) fn expand(entry: Entry, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let function = match syn::parse2::<Function>(item.clone()) {
        Ok(function) => function,
        Err(error) => {
            let error = Error::new(error.span(), "this attribute goes on an `async fn`")
                .into_compile_error();
            return quote!(#error #item);
        }
    };
    // With an error the function is still expanded, so that it is the only error.
    let (options, error) = match check(entry, &function).and_then(|()| Options::parse(arguments)) {
        Ok(options) => (options, None),
        Err(error) => (Options::default(), Some(error.into_compile_error())),
    };
    let function = rewrite(entry, options, function);
    quote!(#error #function)
}

fn check(entry: Entry, Function { attributes, signature, .. }: &Function) -> Result<()> {
    if signature.asyncness.is_none() {
        return Err(Error::new_spanned(signature.fn_token, "this function must be `async`"));
    }
    if entry == Entry::Main && signature.ident == "main" && !signature.inputs.is_empty() {
        return Err(Error::new_spanned(&signature.inputs, "`main` cannot take arguments"));
    }
    match attributes.iter().find(|attribute| attribute.path().is_ident("test")) {
        Some(test) if entry == Entry::Test => {
            Err(Error::new_spanned(test, "remove this: `#[wakep::test]` already makes a test"))
        }
        _ => Ok(()),
    }
}

fn rewrite(entry: Entry, options: Options, function: Function) -> TokenStream {
    let Function { attributes, visibility, mut signature, body } = function;
    signature.asyncness = None;
    let wakep = options.path.map_or_else(default_path, ToTokens::into_token_stream);
    let procs = options.procs.map(|procs| quote!(.procs(#procs)));
    let start_paused = options.start_paused.map(|paused| quote!(.start_paused(#paused)));
    let (marker, run) = match entry {
        Entry::Main => (None, quote!(__run_main)),
        Entry::Test => (Some(quote!(#[::core::prelude::v1::test])), quote!(__run_test)),
    };
    // Naming the output lets `return` and `?` in the body coerce to it, as in a plain function.
    let output = match &signature.output {
        ReturnType::Default => Some(quote!(())),
        ReturnType::Type(_, output) => {
            let nameable = !matches!(**output, Type::Never(_))
                && !output.to_token_stream().to_string().contains("impl ");
            nameable.then(|| output.to_token_stream())
        }
    };
    let hint = output.map(|output| {
        quote!(if let ::core::option::Option::Some(never) = ::core::option::Option::None::<#output> {
            return never;
        })
    });
    let statements = body.stream();
    let future = quote_spanned!(body.span()=> async move { #hint #statements });
    let span = Span::call_site().located_at(signature.ident.span());
    let call = quote_spanned!(span=> #wakep::Runtime::#run(#wakep::Runtime::builder() #procs #start_paused, #future));
    quote! {
        #marker
        #(#attributes)*
        #visibility #signature { #call }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(entry: Entry, arguments: &str, item: &str) -> Option<String> {
        let expanded = expand(entry, arguments.parse().unwrap(), item.parse().unwrap()).to_string();
        Some(expanded.split_once("compile_error ! { \"")?.1.split_once("\" }")?.0.to_owned())
    }

    #[test]
    fn each_mistake_gets_an_error_that_names_it() {
        let main = "async fn main() {}";
        assert_eq!(error(Entry::Main, "procs = 4, start_paused = true,", main), None);
        for (entry, arguments, item, expected) in [
            (Entry::Main, "", "fn main() {}", "must be `async`"),
            (Entry::Main, "", "struct Main;", "goes on an `async fn`"),
            (Entry::Main, "", "async fn main(a: u8) {}", "cannot take arguments"),
            (Entry::Test, "", "#[test] async fn a() {}", "already makes a test"),
            (Entry::Main, "procs = 0", main, "from 1 to 4096"),
            (Entry::Main, "procs = 4097", main, "from 1 to 4096"),
            (Entry::Main, "procs = \"two\"", main, "from 1 to 4096"),
            (Entry::Main, "procs = 1, procs = 2", main, "`procs` is set twice"),
            (Entry::Main, "worker_threads = 2", main, "calls this option `procs`"),
            (Entry::Main, "flavor = \"current_thread\"", main, "use `procs = 1`"),
            (Entry::Main, "threads = 2", main, "unknown option `threads`"),
        ] {
            let error = error(entry, arguments, item).unwrap_or_default();
            assert!(error.contains(expected), "({arguments}) {item} gave {error:?}");
        }
    }
}
