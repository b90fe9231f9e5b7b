//! The grammar of `where`.
//!
//! ```text
//! any   = all {"or" all}
//! all   = unit {"and" unit}
//! unit  = "not" unit | "(" any ")" | name test
//! test  = operator value | ["not"] "in" "(" value {"," value} ")" | "contains" value
//!       | "is" ["not"] "null"
//! ```

use winnow::{
    ModalResult, Parser,
    ascii::{Caseless, multispace0},
    combinator::{
        alt, cut_err, delimited, eof, fail, not, opt, preceded, repeat, separated, terminated,
    },
    error::{ContextError, ErrMode},
    token::{none_of, one_of, take_while},
};

use super::condition::{Condition, Literal, Test};
use crate::{Result, error::refuse, field::Field};

const MAX_DEPTH: usize = 16;
const MAX_TESTS: usize = 32;

/// The context of an error is what was expected.
type Expected = ContextError<&'static str>;
type Parsed<T> = ModalResult<T, Expected>;

pub fn parse(text: &str) -> Result<Condition> {
    let end = (multispace0, eof).context("`and`, `or` or the end; quote a value that has spaces");
    match terminated(|input: &mut &str| any(input, 0), end).parse(text) {
        Ok(condition) if condition.fields().len() > MAX_TESTS => {
            refuse!("`where` has more than {MAX_TESTS} conditions; `in (a, b)` counts as one")
        }
        Ok(condition) => Ok(condition),
        Err(error) => {
            let expected = error.inner().context().next().unwrap_or(&"a condition");
            let place = match text[error.offset()..].trim() {
                "" => "at the end".into(),
                rest => format!("at `{rest:.32}`"),
            };
            refuse!(
                "`where`: {place}, expected {expected}. Example: mag>=4.5 and status=\"reviewed\""
            )
        }
    }
}

fn any(input: &mut &str, depth: usize) -> Parsed<Condition> {
    let unit =
        move |input: &mut &str| cut_err(|input: &mut &str| unit(input, depth)).parse_next(input);
    let all = separated(1.., unit, alt((keyword("and"), symbol("&&")))).map(Condition::All);
    separated(1.., all, alt((keyword("or"), symbol("||")))).map(Condition::Any).parse_next(input)
}

fn unit(input: &mut &str, depth: usize) -> Parsed<Condition> {
    if depth > MAX_DEPTH {
        return fail.context("less nesting").parse_next(input);
    }
    if opt(keyword("not")).parse_next(input)?.is_some() {
        return Ok(Condition::Not(unit(input, depth + 1)?.into()));
    }
    if opt(symbol("(")).parse_next(input)?.is_some() {
        let inner = any(input, depth + 1)?;
        return symbol(")").context("`)`").value(inner).parse_next(input);
    }
    let name = alt((quoted, bare.map(String::from))).verify_map(|name| Field::parse(&name).ok());
    let field = preceded(multispace0, name).context("a field name").parse_next(input)?;
    let (test, holds) = test(input)?;
    let condition = Condition::Test(field, test);
    Ok(if holds { condition } else { Condition::Not(condition.into()) })
}

/// A test, and whether it must hold or fail.
fn test(input: &mut &str) -> Parsed<(Test, bool)> {
    let equals = || alt((symbol("=="), symbol("=")));
    let differs = || alt((symbol("!="), symbol("<>")));
    let null = alt((
        (alt((keyword("is"), equals())), keyword("null")).value(true),
        (alt(((keyword("is"), keyword("not")).void(), differs())), keyword("null")).value(false),
    ));
    let order = |operator| symbol(operator).value(operator);
    let comparison = alt((
        preceded(equals(), value).map(|value| Test::In(vec![value])),
        preceded(differs(), value).map(|value| Test::NotIn(vec![value])),
        (alt((order("<="), order(">="), order("<"), order(">"))), value)
            .map(|(o, v)| Test::Order(o, v)),
        preceded(keyword("in"), list).map(Test::In),
        preceded((keyword("not"), keyword("in")), list).map(Test::NotIn),
        preceded(keyword("contains"), value).map(|value| Test::Contains(value.text)),
        fail.context("one of = != < <= > >= in, contains, is null"),
    ));
    alt((null.map(|holds| (Test::IsNull, holds)), comparison.map(|test| (test, true))))
        .parse_next(input)
}

fn list(input: &mut &str) -> Parsed<Vec<Literal>> {
    let items = delimited(symbol("("), separated(1.., value, symbol(",")), symbol(")"));
    cut_err(items).context("a list such as (1, 2)").parse_next(input)
}

fn value(input: &mut &str) -> Parsed<Literal> {
    let word = bare.map(|word| match word.to_ascii_lowercase() {
        truth if truth == "true" || truth == "false" => truth,
        _ => word.into(),
    });
    // A quoted number is a number too: as text, "10" would come before "9".
    let literal = alt((quoted, word)).map(|text| Literal { is_number: is_number(&text), text });
    cut_err(preceded(multispace0, literal)).context("a value").parse_next(input)
}

/// Codes such as `0035` are text.
fn is_number(text: &str) -> bool {
    let digits = text.trim_start_matches(['-', '+']).as_bytes();
    let is_code = matches!(digits, [b'0', b'0'..=b'9', ..]);
    let exponent = text.split_once(['e', 'E']).map_or("", |(_, exponent)| exponent);
    !is_code && exponent.len() <= 4 && text.parse::<f64>().is_ok_and(f64::is_finite)
}

fn is_bare(c: char) -> bool {
    c.is_alphanumeric() || "_.-+:/".contains(c)
}

fn bare<'a>(input: &mut &'a str) -> Parsed<&'a str> {
    take_while(1.., is_bare).parse_next(input)
}

/// Text between quotes of any kind, in which a doubled quote stands for one.
fn quoted(input: &mut &str) -> Parsed<String> {
    let quote = one_of(['"', '\'', '`']).parse_next(input)?;
    let content = repeat(0.., alt((none_of(quote), (quote, quote).value(quote))));
    terminated(content, cut_err(quote).context("a closing quote")).parse_next(input)
}

fn symbol<'a>(text: &'static str) -> impl Parser<&'a str, (), ErrMode<Expected>> {
    (multispace0, text).void()
}

fn keyword<'a>(word: &'static str) -> impl Parser<&'a str, (), ErrMode<Expected>> {
    (multispace0, Caseless(word), not(one_of(is_bare))).void()
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn spellings_of_one_condition_agree() {
        for (one, other) in [
            ("a=1 and b<>2 or c is null", "a == 1 && b != 2 || c = NULL"),
            ("notes='it''s'", "`notes` IN (\"it's\")"),
            ("payload.ok=TRUE", "ok = true"),
            ("a is not null", "not a is null"),
        ] {
            assert_eq!(parse(one).unwrap(), parse(other).unwrap());
        }
    }

    #[test]
    fn errors_say_where_and_what() {
        for (text, complaint) in [
            ("mag >=", "at the end, expected a value"),
            ("mag > 4 and", "at the end, expected a field name"),
            ("mag ~ 4", "at `~ 4`, expected one of"),
            ("type = quarry blast", "at `blast`, expected `and`, `or` or the end"),
            ("mag > 4,5", "at `,5`"),
            ("a = 'open", "expected a closing quote"),
            ("(a = 1", "expected `)`"),
            ("a = 1; drop table geo_events", "at `; drop"),
            (&"(".repeat(1000), "less nesting"),
            (&["a=1"; 33].join(" or "), "more than 32"),
        ] {
            let error = parse(text).unwrap_err().to_string();
            assert!(error.contains(complaint), "{text}: {error}");
        }
    }
}
