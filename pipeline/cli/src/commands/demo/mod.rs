//! `demo`: the whole pipeline against the lab, from the first frame to the site.

mod censuses;
mod forgery;
mod setup;
mod story;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use census_lab::{Calendar, Ecosystem, Siblings};
use census_model::files;
use census_release::{
    identity::{self, Signer},
    verified::Trust,
    verify::{self, Status, verify},
};
use census_site::{Limits, api::Changes};
use tokio::runtime::Runtime;

use self::censuses::Censuses;
use super::Outcome;
use crate::output::print_text;

/// Lab servers and the prober share this process's open files.
const OPEN_FILES: u64 = 4096;

/// Watch a small made-up ecosystem for five weeks, in seconds, and catch a forged row
///
/// It needs no network and no privileges. Its records say that they are lab data, and are dated back.
#[derive(clap::Args)]
pub struct Demo {
    /// A new folder for the key, the runs and the releases [default: census-demo, or the next free name]
    dir: Option<PathBuf>,
}

impl Demo {
    pub fn run(self) -> Result<Outcome> {
        let dir = self.dir.unwrap_or_else(next_free_name);
        ensure!(!has_entries(&dir), "{} is not empty; name a new folder", dir.display());
        census_collect::probe::raise_file_limit(OPEN_FILES);
        let lab_runtime = Runtime::new()?;
        let (ecosystem, calendars, siblings) = lab_runtime.block_on(start_lab()).context("could not start the lab")?;
        print_text("Watching a made-up ecosystem on loopback. The clock is set back, so that five weeks pass.\n\n")?;
        let config = setup::configure(&dir, &ecosystem, &calendars)?;
        let signer = identity::generate(&dir, None)?;
        let trust = Trust { documents: vec![signer.document.clone()], ..Trust::default() };

        let censuses = Censuses { dir: &dir, config: &config, signer: &signer };
        let mut releases = censuses.weekly(&ecosystem)?;
        census_trend::write(&census_trend::trend(&releases, &trust, &|_| ())?, &dir.join("trend"))?;
        releases.extend(censuses.other_kinds(&siblings)?);
        let (packages, why_not_run) = censuses.packages(&ecosystem)?;
        releases.push(packages);

        let site = dir.join("site");
        let index = census_site::build(&releases, &trust, Limits::DEFAULT, &site, &|_| ())?.index;
        let (changes, _): (Changes, _) = files::read_json(&site.join("api/v1/remote/changes.json"))?;
        print_text(&story::censuses(&index))?;
        if let Some(why) = why_not_run {
            print_text(&format!("  No package was started, since {why}\n"))?;
        }
        print_text(&format!("\n{}\n", story::findings(&index, &changes)))?;

        let dead_server = ecosystem.hosts.url("ferries");
        let is_as_told = verify_both(&dir, &signer, &dead_server)?;
        print_text(&format!("\n{}", story::next_steps(&dir, &dead_server)))?;
        Ok(Outcome::of_check(is_as_told))
    }
}

async fn start_lab() -> std::io::Result<(Ecosystem, [Calendar; 2], Siblings)> {
    Ok((Ecosystem::start().await?, [Calendar::start().await?, Calendar::start().await?], Siblings::start().await?))
}

/// Says whether the newest release passes, and a forged copy fails.
fn verify_both(dir: &Path, signer: &Signer, dead_server: &str) -> Result<bool> {
    let options = verify::Options { trusted: Some(signer.document.clone()), ..Default::default() };
    let release = dir.join("release");
    let honest = verify(&release, &options)?;
    let passed: Vec<_> = honest.with(Status::Passed).map(|step| step.name.to_string()).collect();
    print_text(&format!("Anyone can verify {}, offline:\n  Passed: {}.\n", release.display(), passed.join(", ")))?;

    let copy = dir.join("forged");
    forgery::forge(&release, &copy, dead_server)?;
    let forged = verify(&copy, &options)?;
    print_text(&format!("In {}, the row of the dead server says that it responded:\n", copy.display()))?;
    print_text(&format!("  FAILED: {}\n", forged.first_problem().unwrap_or_default()))?;
    Ok(honest.ok && !forged.ok)
}

fn next_free_name() -> PathBuf {
    let mut name = PathBuf::from("census-demo");
    let mut number = 1;
    while name.exists() {
        number += 1;
        name = PathBuf::from(format!("census-demo-{number}"));
    }
    name
}

fn has_entries(dir: &Path) -> bool {
    dir.read_dir().is_ok_and(|mut entries| entries.next().is_some())
}
