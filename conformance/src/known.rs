//! Failures that were traced to a suite or to the driver under test, and why cases are skipped or left out.

use cruller_gen::chip::Chip;
use glob::Pattern;
use serde::Deserialize;

use crate::admits;
use crate::error::Error;
use crate::suites::{Suite, Verdict};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// Each case and its whole symptom, so that a new fault cannot hide behind an old one.
    #[serde(default)]
    cases: Vec<(String, String)>,
    /// Patterns for the cases that may be skipped. Any other skip means that a feature was lost.
    #[serde(default)]
    skips: Vec<String>,
    /// Patterns for the cases that take the simulator too long, and run only when asked for.
    #[serde(default)]
    slow: Vec<String>,
    /// If empty, every suite that uses the file.
    #[serde(default)]
    suites: Vec<String>,
    /// If empty, all the suite's chips.
    #[serde(default)]
    chips: Vec<Chip>,
    evidence: String,
}

pub struct Known(Vec<Entry>);

fn matches(patterns: &[String], case: &str) -> bool {
    patterns.iter().any(|pattern| Pattern::new(pattern).is_ok_and(|it| it.matches(case)))
}

impl Known {
    pub fn of(suite: &Suite) -> Result<Self, Error> {
        let malformed = |cause| Error::Known { suite: suite.name, cause };
        let mut entries: Vec<Entry> =
            ron::from_str(suite.known).map_err(|cause| malformed(cause.to_string()))?;
        if entries.iter().any(|entry| entry.evidence.trim().is_empty()) {
            return Err(malformed("an entry has no evidence".into()));
        }
        for pattern in entries.iter().flat_map(|entry| entry.skips.iter().chain(&entry.slow)) {
            Pattern::new(pattern).map_err(|cause| malformed(format!("{pattern}: {cause}")))?;
        }
        entries.retain(|entry| admits(&entry.suites, &suite.name.into()));
        Ok(Self(entries))
    }

    fn on(&self, chip: Chip) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter(move |entry| admits(&entry.chips, &chip))
    }

    pub fn is_slow(&self, chip: Chip, case: &str) -> bool {
        self.on(chip).any(|entry| matches(&entry.slow, case))
    }

    /// How a verdict differs from what is expected, if it does.
    pub fn surprise(&self, chip: Chip, case: &str, verdict: &Verdict) -> Option<String> {
        let may_skip = self.on(chip).any(|entry| matches(&entry.skips, case));
        let expected = self.on(chip).flat_map(|entry| &entry.cases).find(|(name, _)| name == case);
        match (verdict, expected) {
            (Verdict::Fail(symptom), Some((_, known))) if symptom == known => None,
            (Verdict::Fail(symptom), _) => Some(format!("FAILED: {symptom}")),
            (Verdict::Pass, Some(_)) => Some("PASSED, but is listed as a known failure".into()),
            (Verdict::Skip, Some(_)) => Some("SKIPPED, but is listed as a known failure".into()),
            (Verdict::Skip, None) if !may_skip => Some("SKIPPED, for no listed reason".into()),
            (Verdict::Pass | Verdict::Skip, None) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driver::Driver;
    use crate::suites;

    fn parse(known: &'static str) -> Known {
        Known::of(&Suite { known, ..suites::of(Driver::Others)[0] }).unwrap()
    }

    #[test]
    fn listed_skips_are_the_only_ones() {
        let known = parse(
            r#"[(skips: ["a*"], evidence: "needs halves"),
                (skips: ["b"], suites: ["another"], evidence: "needs pipes")]"#,
        );
        assert_eq!(known.surprise(Chip::Skl, "add", &Verdict::Skip), None);
        assert!(known.surprise(Chip::Skl, "add", &Verdict::Fail("wrong".into())).is_some());
        assert!(known.surprise(Chip::Skl, "b", &Verdict::Skip).is_some());
    }

    #[test]
    fn the_committed_lists_parse() {
        for suite in [Driver::Others, Driver::Cruller].into_iter().flat_map(suites::of) {
            Known::of(suite).unwrap();
        }
    }

    #[test]
    fn only_the_listed_symptom_on_the_listed_chip_is_excused() {
        let known = r#"[(cases: [("a", "wrong sum")], chips: [Skl], evidence: "seen")]"#;
        let known = parse(known);
        let fail = |symptom: &str| Verdict::Fail(symptom.into());
        assert_eq!(known.surprise(Chip::Skl, "a", &fail("wrong sum")), None);
        assert_eq!(known.surprise(Chip::Icl, "a", &Verdict::Pass), None);
        assert!(known.surprise(Chip::Skl, "a", &fail("crash")).is_some());
        assert!(known.surprise(Chip::Skl, "b", &fail("wrong sum")).is_some());
        assert!(known.surprise(Chip::Icl, "a", &fail("wrong sum")).is_some());
        assert!(known.surprise(Chip::Skl, "a", &Verdict::Pass).is_some());
        assert!(known.surprise(Chip::Skl, "a", &Verdict::Skip).is_some());
    }
}
