//! Where an expression or a pattern ends.
//!
//! Brackets hide most commas. Those that are left stand in generics and between a closure's
//! parameters, and whether `<` or `|` opens one of those depends on what came before it.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::cursor::{Cursor, Result};

/// The words that an operand follows.
const PREFIXES: &[&str] =
    &["async", "break", "else", "if", "in", "let", "match", "move", "mut", "return", "while"];

/// The words that begin an expression which ends in a block.
const BLOCK_WORDS: &[&str] = &["for", "if", "loop", "match", "unsafe", "while"];

#[derive(Clone, Copy, PartialEq)]
enum Expecting {
    Operand,
    Operator,
    Type,
    /// The rest of a type's path, or else an operator.
    MoreType,
}

/// Passes the next piece of an expression, and says what can follow it.
fn step(input: &mut Cursor<'_>, expecting: Expecting) -> Expecting {
    use Expecting::{MoreType, Operand, Operator, Type};
    match expecting {
        // A lifetime, a label or an attribute.
        _ if input.eat_any(&["'", "#"]) => {
            input.next();
            expecting
        }
        _ if input.eat_any(&["as", "->"]) => Type,
        Operand if input.eat_generics() => Operator,
        Operand if input.eat("|") => {
            input.skip_to("|");
            input.next();
            Operand
        }
        Type | MoreType if input.eat_generics() => {
            if input.eat("::") {
                Type
            } else {
                Operator
            }
        }
        Type | MoreType if input.eat("::") => Type,
        Type if input.eat_any(&["&", "*", "const", "dyn", "mut"]) => Type,
        Type => match input.next() {
            Some(TokenTree::Ident(name)) if name != "_" => MoreType,
            _ => Operator,
        },
        _ if input.eat("?") => Operator,
        _ if input.eat_any(&["<<", "||"]) || input.eat_any(PREFIXES) => Operand,
        _ => match input.next() {
            Some(TokenTree::Punct(_)) => Operand,
            _ => Operator,
        },
    }
}

/// Takes an expression, which ends at a `,`, a `=>` or the end of the input.
pub(crate) fn expression(input: &mut Cursor<'_>) -> Result<TokenStream> {
    let mut arrow = *input;
    arrow.skip_to("=>");
    let before_arrow = &input.0[..input.0.len() - arrow.0.len()];
    let (mut rest, mut expecting) = (Cursor(before_arrow), Expecting::Operand);
    while !rest.is_empty() && !rest.sees(",") {
        expecting = step(&mut rest, expecting);
    }
    match before_arrow.len() - rest.0.len() {
        0 => Err(input.error("expected an expression")),
        length => Ok(input.take(|input| input.0 = &input.0[length..])),
    }
}

/// Takes the body of an arm, and its comma. As in a `match`, one that ends in a block needs none.
pub(crate) fn arm_body(input: &mut Cursor<'_>) -> Result<TokenStream> {
    let mut rest = *input;
    let whole = expression(&mut rest)?;
    let is_whole = rest.is_empty() || rest.eat(",") && !rest.sees("if");
    if is_whole {
        *input = rest;
        return Ok(whole);
    }
    // What was taken for the body runs on into the next arm.
    let mut ended = false;
    let body = input.take(|input| ended = eat_block_like(input));
    if ended { Ok(body) } else { Err(rest.error("expected `,` before this arm")) }
}

/// Whether the token is in braces, maybe as a fragment from the caller's own macro.
fn is_block(token: Option<&TokenTree>) -> bool {
    match token {
        Some(TokenTree::Group(group)) if group.delimiter() == Delimiter::None => {
            is_block(group.stream().into_iter().last().as_ref())
        }
        Some(TokenTree::Group(group)) => group.delimiter() == Delimiter::Brace,
        _ => false,
    }
}

fn eat_block_like(input: &mut Cursor<'_>) -> bool {
    if input.eat("'") {
        input.next();
        input.eat(":");
    }
    if !input.eat_any(BLOCK_WORDS) {
        return is_block(input.next());
    }
    while !input.is_empty() && !input.sees("=>") {
        // Braces also stand inside a condition, and close a struct's pattern.
        let is_operand = input.eat_any(&["unsafe", "async", "move", "const", "!"]);
        if is_operand && input.sees("move") {
            continue;
        }
        let goes_on = |mut rest: Cursor<'_>| {
            is_block(rest.0.first())
                || rest.eat_any(&["else", "in", "=", "|", ".", "?"]) && !rest.sees("=>")
        };
        if is_block(input.next()) && !is_operand && !goes_on(*input) {
            return true;
        }
    }
    false
}

/// Takes a pattern, which ends at a `=`, a `=>` or the end of the input.
pub(crate) fn pattern(input: &mut Cursor<'_>) -> TokenStream {
    input.take(|input| while !input.sees("=") && (input.eat("..=") || input.next().is_some()) {})
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each `$` is another expression.
    #[rustfmt::skip]
    const FORMS: &[&str] = &[
        "$ < $", "$ > $", "$ <= $", "$ << $", "$ >> $", "$ | $", "$ || $", "$ && $", "$ = $", "$ |= $",
        "$ <<= $", "$ * $", "$ - $", "$..$", "-$", "&mut $", "*$", "$?", "$.await", "$.f::<A, B>($)",
        "f::<A<B, C>, fn() -> D, E>($, $)", "<A as B<C, D>>::f($)", "<<A as B>::C as D<E, F>>::G",
        "$ as u8", "$ as a::B<C, D>", "$ as &'a mut dyn A<B, C>", "$ as *const A<B, C>",
        "$ as _", "$ as (A, B)", "$ as <A as B<C, D>>::E<F, G>",
        "$ as fn(A) -> B<C, D>", "|a, b| $", "|| $", "async move |a: A<B, C>, d| $",
        "|a| -> A<B, C> { $ }", "return $", "break 'a $", "#[a] |b, c| $", "{ $ }", "m!{ a, b }",
        "S { a: $ }", "if $ { $ } else { $ }", "if let A | B = $ { $ }", "match $ { _ => $, }",
    ];

    fn generate(random: &mut fastrand::Rng, depth: u32) -> String {
        if depth == 0 {
            return "x".into();
        }
        let mut pieces = random.choice(FORMS).unwrap().split('$');
        let first = pieces.next().unwrap().to_owned();
        pieces.fold(first, |text, piece| {
            let depth = random.u32(..depth);
            format!("{text} {} {piece}", generate(random, depth))
        })
    }

    /// What `take` finds at the start of `text` followed by `rest`, and what it should find.
    fn cut(
        take: impl FnOnce(&mut Cursor<'_>) -> Result<TokenStream>,
        text: &str,
        rest: &str,
    ) -> (String, String) {
        let lex = |text: &str| text.parse::<TokenStream>().unwrap();
        let tokens: Vec<_> = lex(&format!("{text} {rest}")).into_iter().collect();
        (take(&mut Cursor(&tokens)).unwrap().to_string(), lex(text).to_string())
    }

    #[test]
    fn an_expression_ends_where_syn_ends_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let texts = (0..10_000).map(|_| generate(&mut random, 4));
        let valid: Vec<_> = texts.filter(|it| syn::parse_str::<syn::Expr>(it).is_ok()).collect();
        assert!(valid.len() > 5000);
        for text in valid {
            for rest in ["", ", a > b | c, d", "=> a > b | c,"] {
                let (found, expected) = cut(expression, &text, rest);
                assert_eq!(found, expected);
            }
        }
    }

    #[test]
    fn a_body_that_ends_in_a_block_needs_no_comma() {
        for body in [
            "{ a }",
            "unsafe { a }",
            "'a: loop { b }",
            "if a { b } else if c { d } else { e }",
            "if let A { b } | C { b } = d { e }",
            "for A { b } in c { d }",
            "match async { a }.await { _ => b }",
            "while unsafe { a } {}",
            "if unsafe { a } < 0 && m! { b } > async move { c }.await { d }",
        ] {
            for rest in
                ["", ", a = b => c", "A { b } = c => d", "(a, b) = c, if d => e", "else => a"]
            {
                let (found, expected) = cut(arm_body, body, rest);
                assert_eq!(found, expected, "before {rest}");
            }
        }
    }

    #[test]
    fn a_pattern_ends_at_its_own_equals_sign() {
        for text in ["1..=2", "1..", "a @ (B | C)", "A::<B, C>(d)"] {
            let (found, expected) = cut(|input| Ok(pattern(input)), text, "=&mut a == b");
            assert_eq!(found, expected);
        }
    }
}
