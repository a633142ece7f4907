//! `demo`: the whole pipeline against the lab, from the first frame to the site.

mod censuses;
mod lab;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use census_lab::{Changing, Siblings};
use census_release::{
    identity,
    verified::Trust,
    verify::{self, verify},
};
use tokio::runtime::Runtime;

use self::{censuses::Censuses, lab::Lab};
use super::Outcome;
use crate::{output::print_text, render};

/// Lab servers and the prober share this process's open files.
const OPEN_FILES: u64 = 4096;

/// Take censuses of a changing lab on loopback, verify them, and build their site
///
/// It needs no network and no privileges. Its records say that they are lab data.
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
        let lab = lab_runtime.block_on(Lab::start()).context("could not start the lab")?;
        print_text(&format!(
            "The lab is up on loopback: seven catalogues, {} specimens, a few servers that change, and two timestamp \
             calendars.\n\n",
            lab.corpus.servers().len()
        ))?;
        let config = lab.configure(&dir)?;
        let signer = identity::generate(&dir, None)?;
        let censuses = Censuses { dir: &dir, config: &config, signer: &signer };

        let mut releases = censuses.earlier_rounds(&lab.changing)?;
        print_text(&format!("Round {}, of the whole lab:\n\n", Changing::ROUNDS))?;
        let release = censuses.last_round(releases.last().map(PathBuf::as_path))?;
        releases.push(release.clone());

        let trust = Trust { documents: vec![signer.document.clone()], ..Trust::default() };
        let trend = census_trend::trend(&releases, &trust, &|_| ())?;
        census_trend::write(&trend, &dir.join("trend"))?;
        print_text("\nThe releases carry their real times, so they are seconds apart.")?;
        print_text(&render::trend(&trend))?;

        print_text("\nThe other kinds of census:")?;
        let other_lab = lab_runtime.block_on(Siblings::start()).context("could not start the lab")?;
        releases.extend(censuses.other_kinds(&other_lab)?);

        let site_dir = dir.join("site");
        let site = census_site::build(&releases, &trust, census_site::Limits::DEFAULT, &site_dir, &|_| ())?;
        let report = verify(&release, &verify::Options { trusted: Some(signer.document), ..Default::default() })?;
        print_text(&format!("\n{}\n{}", render::report(&report), render::site(&site, &site_dir)))?;

        let release = release.display();
        print_text(&format!("\nNext:\n  less {release}/README.md\n  mcp-census show {release} {}", lab.example_url()))?;
        Ok(Outcome::of_check(report.ok))
    }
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
