//! piglit's `cl` tests: the whole profile on Cruller, and those under `program@execute` on Intel's
//! driver. A case is one file or executable.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use cruller_gen::chip::Chip;
use cruller_gen::simulator::{self, Fault, Feature};
use flate2::read::GzDecoder;
use serde_json::Value;

use super::{CRULLER_CHIPS, CRULLER_KNOWN, Case, Folders, Listing, Suite, Verdict};
use crate::error::{Context, Error};

pub const EXECUTE: Suite = Suite {
    name: "piglit",
    chips: &[Chip::Bdw, Chip::Skl, Chip::Bxt, Chip::Icl, Chip::Ehl],
    flags: "",
    long: false,
    gpus: 1,
    cases: executed_files,
    judge,
    known: include_str!("../../known/piglit.ron"),
};

pub const PROFILE: Suite =
    Suite { chips: CRULLER_CHIPS, cases: profile, known: CRULLER_KNOWN, ..EXECUTE };

const TESTER: &str = "bin/cl-program-tester";

fn profile(_: &Suite, folders: &Folders, _: Chip) -> Result<Listing, Error> {
    let path = folders.piglit.join("tests/cl.xml.gz");
    let text = File::open(&path).and_then(|file| io::read_to_string(GzDecoder::new(file)));
    let text = text.context("read", &path)?;
    let profile = roxmltree::Document::parse(&text).map_err(io::Error::other);
    let profile = profile.context("read", &path)?;
    let case = |test: roxmltree::Node| {
        // The values are in Python's syntax.
        let option = |name| {
            let option = test.children().find(|option| option.attribute("name") == Some(name))?;
            Some(option.attribute("value")?.trim_matches(['[', '\'', ']']))
        };
        let (name, program, file) = match (test.attribute("name"), option("command")) {
            (Some(name), Some(command)) => (name, format!("bin/{command}"), None),
            (Some(name), None) => (name, TESTER.into(), option("filename")),
            (None, _) => return Err(io::Error::other("a test has no name")).context("read", &path),
        };
        let case = Case::opencl(folders, name, folders.piglit.join(program), file)?;
        Ok(Case { folder: Some(folders.piglit.clone()), ..case })
    };
    let tests = profile.descendants().filter(|node| node.has_tag_name("Test"));
    tests.map(case).collect::<Result<_, _>>().map(Listing::Cases)
}

fn executed_files(_: &Suite, folders: &Folders, chip: Chip) -> Result<Listing, Error> {
    let mut files = Vec::new();
    for folder in ["tests/cl/program/execute", "generated_tests/cl"] {
        find_tests(&folders.piglit.join(folder), &mut files)?;
    }
    let tester = folders.piglit.join(TESTER);
    let case = |file: &PathBuf| {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let name = name.replace("-1.0.generated", "");
        let mut case = Case::opencl(folders, name, tester.clone(), [file])?;
        // Told of memory regions, Intel's driver maps objects cached that such a chip does not snoop.
        if !chip.facts().has_llc {
            let refusal = Fault::Refuse(Feature::MemoryRegions).to_string();
            case.environment.push((simulator::INJECT.into(), refusal.into()));
        }
        Ok(case)
    };
    files.iter().map(case).collect::<Result<_, _>>().map(Listing::Cases)
}

fn find_tests(folder: &Path, files: &mut Vec<PathBuf>) -> Result<(), Error> {
    for entry in folder.read_dir().context("list", folder)? {
        let path = entry.context("list", folder)?.path();
        if path.is_dir() {
            find_tests(&path, files)?;
        } else if path.extension().is_some_and(|end| end == "cl" || end == "program_test") {
            files.push(path);
        }
    }
    Ok(())
}

fn judge(output: &str, succeeded: bool) -> Verdict {
    let reports = output.lines().filter_map(|line| line.strip_prefix("PIGLIT: "));
    let reports: Vec<Value> = reports.filter_map(|text| serde_json::from_str(text).ok()).collect();
    let subtests = reports.iter().filter_map(|report| report["subtest"].as_object()).flatten();
    let failed: Vec<_> =
        subtests.filter(|(_, result)| *result == "fail").map(|(name, _)| name.as_str()).collect();
    match reports.last().and_then(|report| report["result"].as_str()) {
        None => Verdict::Fail("no result".into()),
        Some(_) if !failed.is_empty() => Verdict::Fail(failed.join("; ")),
        Some("pass") if succeeded => Verdict::Pass,
        Some("skip") => Verdict::Skip,
        Some(_) if output.contains("Could not build program") => Verdict::Fail("no build".into()),
        Some(result) => Verdict::Fail(format!("result {result}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_reported_pass_with_status_0_passes() {
        let pass = "PIGLIT: {\"result\": \"pass\" }\n";
        assert_eq!(judge(pass, true), Verdict::Pass);
        assert_ne!(judge(pass, false), Verdict::Pass);
        assert_eq!(judge("PIGLIT: {\"result\": \"skip\" }", true), Verdict::Skip);
        assert_eq!(judge("", true), Verdict::Fail("no result".into()));
        let subtest = format!("PIGLIT: {{\"subtest\": {{\"sum\" : \"fail\"}}}}\n{pass}");
        assert_eq!(judge(&subtest, true), Verdict::Fail("sum".into()));
    }
}
