//! `recheck`: asks a random sample of a release's endpoints again, signs what they say, and compares.
//!
//! Beside `--out` are `OUT.run`, until the recheck is signed, and `OUT.keys` if the user has no key.

use std::{
    fs,
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use census_collect::{
    census::{Census, PlanSettings},
    frame::frame_sample,
};
use census_model::{
    files::{self, At as _},
    layout,
    plan::Rule,
    run::{Run, Stage},
    text::counted,
};
use census_release::{
    Chain,
    identity::{self, DidDocument, Signer},
    recheck::{DEFAULT_SAMPLE, Rechecked},
    verified::{Trust, VerifiedRelease},
};
use census_trend::compare::compare_with;

use super::{
    Outcome, block_on, compare::Threshold, probe::listen_for_interrupt, publish::ReleaseOptions, read_table,
    series::announce,
};
use crate::{
    config::Config,
    located::Located,
    options::{NetworkOptions, ProbeOptions},
    output::{Format, print_error},
    progress::Progress,
    render,
    services::ServiceOptions,
    settings::Resolver,
    signing::signed_at,
};

/// In the run folder, so that a recheck which goes on keeps its sample.
const DRAW: &str = "recheck.json";

/// Check a publisher: ask a random sample of a release's endpoints again, and compare
///
/// It verifies the release, signs what it sees as a release of its own, and goes on from where it stopped. It needs no key.
#[derive(clap::Args)]
pub struct Recheck {
    /// The release's folder or URL
    #[arg(value_name = "RELEASE")]
    original: PathBuf,
    /// How many of its rows to ask again [default: 300]
    #[arg(long, value_name = "N")]
    sample: Option<NonZeroU32>,
    /// What decides the sample [default: random, so that the publisher cannot know it]
    #[arg(long)]
    seed: Option<String>,
    /// The DID that must have signed the release
    #[arg(long, value_name = "DID")]
    signer: Option<String>,
    /// The DID document of the release's publisher, from a source that you trust
    #[arg(long, value_name = "FILE")]
    publisher: Option<PathBuf>,
    #[command(flatten)]
    threshold: Threshold,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    release: ReleaseOptions,
    #[command(flatten)]
    probe: ProbeOptions,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    services: ServiceOptions,
}

impl Recheck {
    pub fn run(self, config: &Config) -> Result<Outcome> {
        let out = &self.release.out;
        let signed = Chain::open(out).ok().and_then(|chain| chain.newest().record.rechecks.clone());
        if signed.is_none() {
            census_release::check_vacant(out)?;
        }
        let located = Located::of(&self.original, &self.network, config)?;
        let trust = Trust {
            documents: self.publisher.iter().map(|path| DidDocument::read(path)).collect::<Result<_, _>>()?,
            signers: self.signer.iter().cloned().collect(),
            read_table: Some(read_table::apart),
            ..Trust::default()
        };
        let original = VerifiedRelease::open(located.folder(), &trust, &announce)?;
        match signed {
            Some(signed) => self.check_is_as_asked(&signed, &original, out)?,
            None => self.ask_again(&original, config)?,
        }
        let comparison = compare_with(&original, out, &trust)?;
        self.format.print(&comparison, render::comparison)?;
        Ok(self.threshold.judge(&comparison))
    }

    /// `OUT.ENDING`
    fn beside_out(&self, ending: &str) -> Result<PathBuf> {
        let mut name = std::path::absolute(&self.release.out)?.components().as_path().as_os_str().to_owned();
        name.push(ending);
        Ok(name.into())
    }

    fn check_is_as_asked(&self, drawn: &Rechecked, original: &VerifiedRelease, folder: &Path) -> Result<()> {
        let is_as_asked = drawn.record_sha256 == original.records().newest().sha256
            && self.seed.as_ref().is_none_or(|seed| *seed == drawn.seed)
            && self.sample.is_none_or(|sample| sample == drawn.sample);
        ensure!(
            is_as_asked,
            "{} holds a recheck of another release, seed or size; name another folder with --out",
            folder.display()
        );
        Ok(())
    }

    fn ask_again(&self, original: &VerifiedRelease, config: &Config) -> Result<()> {
        let mut settings = Resolver { config, network: &self.network, services: &self.services }.probe(&self.probe)?;
        // The rechecker's own list adds to the publisher's, and lifts nothing.
        settings.opt_outs.get_or_insert_default().add_hashes(original.records().opt_outs()?.hashes());
        let signer = self.signer(config)?;
        let mut publication = self.release.publication(&signer, config)?;

        let folder = self.beside_out(".run")?;
        let is_ours = !folder.exists() || folder.join(DRAW).exists();
        ensure!(is_ours, "{} is in the way of the recheck's run folder; name another --out", folder.display());
        let rechecked = self.draw_in(&folder, original)?;
        let run = Run::create(&folder)?;
        let progress = Progress::default();
        let census = Census::new(&run, &progress);
        if !run.has(Stage::Plan) {
            let drawn = rechecked.draw(original)?;
            let events =
                census_catalogue::recheck::events(&rechecked.release.to_string(), rechecked.record_sha256, &drawn);
            frame_sample(&run, original.record().rules()?, events)?;
            let rule = Rule { seed: rechecked.seed.clone(), ..Rule::default() };
            block_on(census.plan(&PlanSettings {
                rule,
                names_rule: true,
                control: None,
                former: None,
                opt_outs: Vec::new(),
                lookups: None,
            }))?;
        }
        print_error(&format!("asking {} again", counted(run.plan()?.summary.plan.planned, "endpoint")));
        block_on(async { anyhow::Ok(census.probe(&settings, listen_for_interrupt()?).await?) })?;
        progress.clear();

        publication.signed_at = signed_at()?;
        publication.with_evidence = !self.release.without_evidence;
        publication.publisher.lab_data |= original.record().lab_data;
        // A recheck is no part of the rechecker's own series.
        publication.publisher.home = None;
        publication.rechecks = Some(rechecked);
        let chain = census_release::publish(&run, &self.release.out, &publication)?;
        print_error(&render::published(&chain));
        if publication.with_evidence {
            fs::remove_dir_all(&folder).at(&folder)?;
        }
        Ok(())
    }

    fn draw_in(&self, folder: &Path, original: &VerifiedRelease) -> Result<Rechecked> {
        let path = folder.join(DRAW);
        if path.exists() {
            let (drawn, _) = files::read_json(&path)?;
            self.check_is_as_asked(&drawn, original, folder)?;
            return Ok(drawn);
        }
        let rechecked = Rechecked::of(original, self.seed.clone(), self.sample.unwrap_or(DEFAULT_SAMPLE));
        files::replace(&path, &files::pretty_json(&rechecked))?;
        Ok(rechecked)
    }

    fn signer(&self, config: &Config) -> Result<Signer> {
        if let Some(signer) = self.release.signing.if_any(config)? {
            return Ok(signer);
        }
        let folder = self.beside_out(".keys")?;
        let key = folder.join(layout::SIGNING_KEY);
        if key.exists() {
            return Ok(Signer::load(&key)?);
        }
        print_error(&format!("making you a key, in {}", folder.display()));
        Ok(identity::generate(&folder, None)?)
    }
}
