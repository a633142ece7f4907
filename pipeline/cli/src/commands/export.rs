//! `export`: the tables of one release or of many, each as one file.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use census_model::text::counted;
use census_release::verified::Trust;
use census_tables::Format as FileFormat;
use census_trend::export;

use super::{series::announce, trust::TrustOptions};
use crate::{
    config::Config,
    located::Located,
    options::NetworkOptions,
    output::{Format, print_error},
    render,
    values::WordParser,
};

/// Write each table of some releases as one file, to query or to load
///
/// A release is a folder or a URL, and all must be of one kind. Each is verified first; exits with 1 if one fails. Tables
/// that a release lacks are derived from its evidence. Two releases or more also give `transitions` and `changes`.
#[derive(clap::Args)]
pub struct Export {
    /// The folders or URLs of the releases, in any order
    #[arg(required = true, value_name = "RELEASE")]
    releases: Vec<PathBuf>,
    #[command(flatten)]
    trust: TrustOptions,
    /// The folder for the files. Those of an earlier export are replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The format of the files
    #[arg(long = "format", id = "file_format", value_name = "FORMAT", default_value = "parquet", value_parser = WordParser(FileFormat::ALL, FileFormat::as_str))]
    file_format: FileFormat,
    /// Evidence that the one release withholds: the run folder, or its evidence folder
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
    #[command(flatten)]
    network: NetworkOptions,
    #[command(flatten)]
    format: Format,
}

impl Export {
    pub fn run(self, config: &Config) -> Result<()> {
        ensure!(
            self.evidence.is_none() || self.releases.len() == 1,
            "--evidence is that of one release; name only that one"
        );
        let trust = Trust { evidence: self.evidence, ..self.trust.trust()? };
        let located = Located::all(&self.releases, &self.network, config)?;
        let folders: Vec<_> = located.iter().map(|release| release.folder().to_owned()).collect();
        let exported = export::export(&folders, &trust, &self.out, self.file_format, &announce)?;
        for id in &exported.without_evidence {
            print_error(&format!(
                "note: the evidence of {id} is withheld, so the tables of servers' own text lack its rows"
            ));
        }
        self.format.print(&exported, |exported| describe(exported, &self.out))
    }
}

fn describe(exported: &export::Export, folder: &Path) -> String {
    let tables = render::table(exported.tables.iter().map(|table| [table.file.clone(), counted(table.rows, "row")]));
    format!("Exported {} to {}\n{tables}", counted(exported.releases.len() as u64, "release"), folder.display())
}
