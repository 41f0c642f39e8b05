//! How cases register themselves, and how they are chosen.

use crate::Outcome;
use crate::cl::Gpu;
use crate::features::Features;

#[derive(Debug)]
pub struct Case {
    pub name: &'static str,
    pub module: &'static str,
    /// The optional [features](crate::features) that it tests, separated by spaces. It is skipped
    /// on a device that lacks one.
    pub needs: &'static str,
    /// Why the case is known to fail, which keeps it out of the default run.
    pub issue: Option<&'static str>,
    pub run: fn(&Gpu) -> Outcome,
}

inventory::collect!(Case);

impl Case {
    pub fn needs(&self) -> impl Iterator<Item = &'static str> {
        self.needs.split_whitespace()
    }

    /// The first of its needs that a device does not meet.
    pub fn lacks(&self, offered: &Features) -> Option<&'static str> {
        self.needs().find(|&name| !offered.contains(name))
    }
}

/// Registers a case: `case!(function)` or `case!(name = closure)`. Then may come
/// `needs: "feature feature"`, and `issue: "why"`.
macro_rules! case {
    ($name:ident $(, $($rest:tt)*)?) => {
        case!($name = $name $(, $($rest)*)?);
    };
    ($name:ident = $run:expr $(, needs: $needs:expr)? $(, issue: $issue:expr)?) => {
        inventory::submit!($crate::registry::Case {
            name: stringify!($name),
            module: module_path!(),
            needs: case!(@or "" $(, $needs)?),
            issue: case!(@or None $(, Some($issue))?),
            run: $run,
        });
    };
    (@or $default:expr) => {
        $default
    };
    (@or $default:expr, $given:expr) => {
        $given
    };
}

pub fn all() -> Vec<&'static Case> {
    let mut cases: Vec<_> = inventory::iter::<Case>().collect();
    cases.sort_by_key(|case| (case.module, case.name));
    cases
}

pub enum Selection {
    All,
    WithoutIssue,
    WithIssue,
    Named(Vec<String>),
}

#[derive(Debug, thiserror::Error)]
#[error("there is no case named {0:?}; `utest_run -l a` lists them")]
pub struct UnknownCase(String);

impl Selection {
    pub fn apply<'a>(self, cases: &[&'a Case]) -> Result<Vec<&'a Case>, UnknownCase> {
        let cases = cases.iter().copied();
        match self {
            Self::All => Ok(cases.collect()),
            Self::WithoutIssue => Ok(cases.filter(|case| case.issue.is_none()).collect()),
            Self::WithIssue => Ok(cases.filter(|case| case.issue.is_some()).collect()),
            Self::Named(names) => names
                .into_iter()
                .map(|name| cases.clone().find(|case| case.name == name).ok_or(UnknownCase(name)))
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn troubled(_: &Gpu) -> Outcome {
        Ok(())
    }
    case!(troubled, issue: "stands for a known fault");

    fn selects_troubled(selection: Selection) -> bool {
        selection.apply(&all()).unwrap().iter().any(|case| case.name == "troubled")
    }

    #[test]
    fn a_known_issue_runs_only_on_request() {
        assert!(!selects_troubled(Selection::WithoutIssue));
        assert!(selects_troubled(Selection::WithIssue));
        assert!(selects_troubled(Selection::All));
        assert!(selects_troubled(Selection::Named(vec!["troubled".to_owned()])));
    }

    #[test]
    fn names_are_unique() {
        let mut seen = std::collections::HashSet::new();
        for case in all() {
            assert!(seen.insert(case.name), "{} is registered twice", case.name);
        }
    }
}
