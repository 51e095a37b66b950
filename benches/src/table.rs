//! The Markdown table.

use std::fmt;

pub const HEADER: &str = "\
| Row | What | lameduck | Against | Ratio | Must reach | Aim for | Result | Others |
|---|---|--:|---|--:|--:|--:|---|---|";

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    Kilobytes,
    PercentOfCore,
    Count,
}

/// One line of the table. Its limits apply to the ratio if there is a baseline, else to the value.
pub struct Line {
    what: String,
    unit: Unit,
    value: f64,
    baseline: Option<(String, f64)>,
    must: f64,
    aim: Option<f64>,
    others: Vec<String>,
}

impl Line {
    pub fn new(what: impl Into<String>, unit: Unit, value: f64, must: f64) -> Self {
        Self { what: what.into(), unit, value, baseline: None, must, aim: None, others: Vec::new() }
    }

    pub fn against(mut self, name: impl Into<String>, value: f64) -> Self {
        self.baseline = Some((name.into(), value));
        self
    }

    pub fn aim(mut self, aim: f64) -> Self {
        self.aim = Some(aim);
        self
    }

    /// Adds a figure that is shown but not judged.
    pub fn beside(mut self, name: &str, value: f64) -> Self {
        let figure = format!("{name}: {}", self.unit.show(value));
        self.others.push(figure);
        self
    }

    fn result(&self, judged: f64) -> &'static str {
        if self.aim.is_some_and(|aim| judged <= aim) {
            "aim met"
        } else if judged <= self.must {
            "met"
        } else {
            "**missed**"
        }
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = |limit: f64| match self.baseline {
            Some(_) => format!("{limit}x"),
            None => self.unit.show(limit),
        };
        let (against, ratio, judged) = match &self.baseline {
            Some((name, base)) => {
                let ratio = self.value / base;
                let against = format!("{name}: {}", self.unit.show(*base));
                (against, format!("{ratio:.2}x"), ratio)
            }
            None => (String::new(), String::new(), self.value),
        };
        let cells = [
            self.what.clone(),
            self.unit.show(self.value),
            against,
            ratio,
            limit(self.must),
            self.aim.map(limit).unwrap_or_default(),
            self.result(judged).to_owned(),
            self.others.join(", "),
        ];
        write!(f, "| {} |", cells.join(" | "))
    }
}

impl Unit {
    fn show(self, value: f64) -> String {
        match self {
            Self::Seconds if value < 1e-4 => format!("{:.1} us", value * 1e6),
            Self::Seconds if value < 1e-3 => format!("{:.0} us", value * 1e6),
            Self::Seconds if value < 1e-2 => format!("{:.2} ms", value * 1e3),
            Self::Seconds => format!("{:.1} ms", value * 1e3),
            Self::Kilobytes => format!("{value:.0} kB"),
            Self::PercentOfCore => format!("{value:.2}%"),
            Self::Count => format!("{value:.0}"),
        }
    }
}
