//! Prints results to stdout, and progress, logs and errors to stderr.
//!
//! Text is escaped on its way out, so that a server or a catalogue cannot send escape sequences to the terminal.

use std::{
    io::{self, ErrorKind, Write},
    sync::LazyLock,
};

use anyhow::{Context as _, Result};
use census_model::{files::pretty_json, text::one_line};
use indicatif::MultiProgress;
use schemars::JsonSchema;
use serde::Serialize;

/// The progress bars on stderr. They are hidden while a line is printed there, and drawn again below it.
pub static PROGRESS_BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// `--json`
#[derive(clap::Args, Default, Clone, Copy)]
pub struct Format {
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

impl Format {
    pub fn is_json(self) -> bool {
        self.json
    }

    /// Whatever can be printed as JSON has a schema, which `schemas/` publishes.
    pub fn print<T: Serialize + JsonSchema>(self, result: &T, as_text: impl FnOnce(&T) -> String) -> Result<()> {
        if self.json { print_json(result) } else { print_text(&as_text(result)) }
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
pub struct StyleOptions {
    /// How to print the result
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Style,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
}

impl StyleOptions {
    pub fn style(&self) -> Style {
        if self.json { Style::Json } else { self.format }
    }
}

/// Prints text to stdout, and ends its last line.
pub fn print_text(text: &str) -> Result<()> {
    write(escape_lines(text).as_bytes())
}

pub fn print_json(result: &impl Serialize) -> Result<()> {
    write(&pretty_json(result))
}

/// Writes bytes to stdout as they are. A reader that has gone, such as `head`, is no error.
pub fn write(bytes: &[u8]) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("could not write the result to standard output"),
    }
}

/// Prints text to stderr, and ends its last line.
pub fn print_error(text: &str) {
    let escaped = escape_lines(text);
    // There is nowhere left to report a failure to write here.
    PROGRESS_BARS.suspend(|| io::stderr().write_all(escaped.as_bytes())).ok();
}

fn escape_lines(text: &str) -> String {
    text.lines().map(|line| one_line(line, usize::MAX) + "\n").collect()
}
