//! The manual pages and the shells' completions, which are made when Cruller is installed.

use std::fs;
use std::path::Path;

use clap_complete::Shell;

use crate::error::{Context, Error};

/// `folder` gets `man1`, and under `completions` what belongs in a prefix's `share`.
pub fn write(command: clap::Command, folder: &Path) -> Result<(), Error> {
    let made = |name: &str| {
        let path = folder.join(name);
        fs::create_dir_all(&path).context("make", &path).map(|()| path)
    };
    let pages = made("man1")?;
    clap_mangen::generate_to(command.clone(), &pages).context("write in", &pages)?;
    for (shell, place, name) in [
        (Shell::Bash, "completions/bash-completion/completions", "cruller"),
        (Shell::Fish, "completions/fish/vendor_completions.d", "cruller.fish"),
        (Shell::Zsh, "completions/zsh/site-functions", "_cruller"),
    ] {
        let (path, mut script) = (made(place)?.join(name), Vec::new());
        clap_complete::generate(shell, &mut command.clone(), "cruller", &mut script);
        fs::write(&path, script).context("write", &path)?;
    }
    Ok(())
}
