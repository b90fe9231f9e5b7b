//! The mathematics. A result is finite, or else an error that says why it is not.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Calculation {
    pub expression: String,
    pub result: f64,
}

impl Calculation {
    fn finite(expression: String, result: f64) -> Result<Self, String> {
        match result {
            _ if result.is_nan() => Err(format!("{expression} has no real value")),
            _ if result.is_infinite() => Err(format!("{expression} overflows a 64-bit float")),
            _ => Ok(Self { expression, result }),
        }
    }
}

impl std::fmt::Display for Calculation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} = {}", self.expression, show(self.result))
    }
}

/// `Debug` turns to exponents where `Display` would print 300 digits.
fn show(number: f64) -> String {
    format!("{number:?}").trim_end_matches(".0").into()
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Binary {
    /// The first operand.
    pub a: f64,
    /// The second operand.
    pub b: f64,
    /// What to do with them.
    pub op: Operator,
}

impl Binary {
    pub fn evaluate(self) -> Result<Calculation, String> {
        let Self { a, b, op } = self;
        let (sign, result) = match op {
            Operator::Add => ('+', a + b),
            Operator::Subtract => ('-', a - b),
            Operator::Multiply => ('*', a * b),
            Operator::Divide if b == 0.0 => return Err("division by zero is undefined".into()),
            Operator::Divide => ('/', a / b),
        };
        Calculation::finite(format!("{} {sign} {}", show(a), show(b)), result)
    }

    /// The one operation between two numbers that a sentence holds, such as "what is 12 times 4?".
    pub fn find_in(sentence: &str) -> Option<Self> {
        let spaced = ["+", "*", "×", "/", "÷"]
            .iter()
            .fold(sentence.to_lowercase(), |text, sign| text.replace(sign, &format!(" {sign} ")));
        let words =
            spaced.split_whitespace().map(|word| word.trim_end_matches(['?', '.', '!', '=']));
        let filler = ["", "what", "what's", "is", "how", "much", "calculate", "compute", "by"];
        let [a, op, b] = words.filter(|word| !filler.contains(word)).collect::<Vec<_>>()[..] else {
            return None;
        };
        let op = match op {
            "+" | "plus" => Operator::Add,
            "-" | "minus" => Operator::Subtract,
            "*" | "×" | "x" | "times" | "multiplied" => Operator::Multiply,
            "/" | "÷" | "over" | "divided" => Operator::Divide,
            _ => return None,
        };
        Some(Self { a: a.parse().ok()?, b: b.parse().ok()?, op })
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Function {
    Factorial,
    Power,
    Sqrt,
    Log,
    Sin,
    Cos,
    Tan,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct Advanced {
    /// The function to apply. Angles are in radians.
    pub operation: Function,
    /// Its argument.
    pub value: f64,
    /// For power: the exponent.
    pub exponent: Option<f64>,
    /// For log: the base, e by default.
    pub base: Option<f64>,
}

impl Advanced {
    pub fn evaluate(self) -> Result<Calculation, String> {
        let (x, shown) = (self.value, show(self.value));
        let (expression, result) = match self.operation {
            Function::Factorial if x < 0.0 || x.fract() != 0.0 => {
                return Err("factorial needs a whole number that is not negative".into());
            }
            // 171! is the first to overflow, so nothing larger needs multiplying out.
            Function::Factorial => {
                (format!("{shown}!"), (1..=x.min(171.0) as u8).map(f64::from).product())
            }
            Function::Power => {
                let exponent = self.exponent.ok_or("power needs `exponent`")?;
                (format!("({shown})^{}", show(exponent)), x.powf(exponent))
            }
            Function::Sqrt => (format!("sqrt({shown})"), x.sqrt()),
            Function::Log if x <= 0.0 => return Err("log needs a value above zero".into()),
            Function::Log => match self.base {
                None => (format!("ln({shown})"), x.ln()),
                Some(10.0) => (format!("log10({shown})"), x.log10()),
                Some(base) if base <= 0.0 || base == 1.0 => {
                    return Err("log needs a base above zero, other than 1".into());
                }
                Some(base) => (format!("log{}({shown})", show(base)), x.log2() / base.log2()),
            },
            Function::Sin => (format!("sin({shown})"), x.sin()),
            Function::Cos => (format!("cos({shown})"), x.cos()),
            Function::Tan => (format!("tan({shown})"), x.tan()),
        };
        Calculation::finite(expression, result)
    }
}
