use serde::Serialize;

#[derive(Serialize)]
pub struct Formula {
    pub name: &'static str,
    pub formula: &'static str,
    pub explanation: &'static str,
    pub example: &'static str,
}

pub const FORMULAS: [Formula; 6] = [
    Formula {
        name: "quadratic formula",
        formula: "x = (-b ± sqrt(b^2 - 4ac)) / 2a",
        explanation: "Solves ax^2 + bx + c = 0. If b^2 - 4ac is negative, no real number does.",
        example: "x^2 - 5x + 6 = 0 gives x = 2 or x = 3.",
    },
    Formula {
        name: "pythagorean theorem",
        formula: "a^2 + b^2 = c^2",
        explanation: "Relates the legs a and b of a right triangle to its longest side c.",
        example: "Legs of 5 and 12 give c = 13.",
    },
    Formula {
        name: "circle area",
        formula: "A = pi * r^2",
        explanation: "The area inside a circle of radius r. Twice the radius is four times the area.",
        example: "A radius of 3 gives about 28.27.",
    },
    Formula {
        name: "sphere volume",
        formula: "V = 4/3 * pi * r^3",
        explanation: "The volume inside a sphere of radius r.",
        example: "A radius of 3 gives about 113.10.",
    },
    Formula {
        name: "compound interest",
        formula: "A = P * (1 + r/n)^(n*t)",
        explanation: "What P grows to in t years at the yearly rate r, paid n times a year.",
        example: "1,000 at 10%, paid yearly for 2 years, becomes 1,210.",
    },
    Formula {
        name: "distance formula",
        formula: "d = sqrt((x2 - x1)^2 + (y2 - y1)^2)",
        explanation: "The straight-line distance between two points of a plane.",
        example: "From (1, 1) to (4, 5) it is 5.",
    },
];

/// The formula that a text names by a word which no other formula's name has.
pub fn named_in(text: &str) -> Option<&'static Formula> {
    let text = text.to_lowercase();
    FORMULAS.iter().find(|formula| {
        formula.name.split(' ').next().is_some_and(|word| text.contains(word))
            || text == formula.formula
    })
}
