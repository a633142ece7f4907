//! Results go to stdout and everything else to stderr. Neither can carry an escape sequence from a stranger.

use std::io::{self, ErrorKind, Write};

use anyhow::{Context as _, Result};
use census_model::{files::pretty_json, text::one_line};
use serde::Serialize;

/// `--json`
#[derive(clap::Args, Default, Clone, Copy)]
pub struct Format {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Format {
    pub fn print<T: Serialize>(self, result: &T, as_text: impl FnOnce(&T) -> String) -> Result<()> {
        if self.json { write(&pretty_json(result)) } else { say(&as_text(result)) }
    }
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
pub enum Style {
    Text,
    Json,
    Markdown,
    Sarif,
}

/// `--format`, for a command that a CI job reads.
#[derive(clap::Args)]
pub struct Report {
    /// How to print the result
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Style,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

impl Report {
    pub fn style(&self) -> Style {
        if self.json { Style::Json } else { self.format }
    }
}

pub fn say(text: &str) -> Result<()> {
    write(inert(text).as_bytes())
}

/// A reader that has gone, such as `head`, is no error.
pub fn write(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("could not write the result to standard output"),
    }
}

pub fn print_error(text: &str) {
    // There is nowhere left to report a failure to write here.
    let _ = io::stderr().write_all(inert(text).as_bytes());
}

fn inert(text: &str) -> String {
    text.lines().map(|line| one_line(line, usize::MAX) + "\n").collect()
}
