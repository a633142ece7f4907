//! The `mcp-census` command. It reads settings, calls the libraries and prints; the logic lives there.
//!
//! `commands` has a file for each command, `settings` merges flags with `census.toml`, and `render` turns results
//! into text.

mod commands;
mod config;
mod help;
mod live;
mod located;
mod logging;
mod options;
mod output;
mod progress;
mod render;
mod services;
mod settings;
mod signing;
mod values;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::Result;
use clap::{ArgAction, CommandFactory as _, FromArgMatches as _, Parser};
use commands::{Command, Outcome};
use config::Config;

const EXIT_FINDING: u8 = 1;
const EXIT_ERROR: u8 = 2;
const EXIT_INTERRUPTED: u8 = 130;

/// Measures the public Model Context Protocol ecosystem, and publishes releases that anyone can re-derive.
///
/// Start with `mcp-census demo`. Exit status: 0 done, 1 a finding such as a failed verification,
/// 2 bad usage, bad input or an I/O failure, 130 interrupted.
#[derive(Parser)]
#[command(name = "mcp-census", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Settings file [default: ./census.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Log to stderr; -vv logs more
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

/// The interface without its internal commands, which completion scripts would otherwise offer.
fn public_interface() -> clap::Command {
    let whole = Cli::command();
    clap::Command::new(env!("CARGO_BIN_NAME"))
        .version(env!("CARGO_PKG_VERSION"))
        .about(whole.get_about().cloned().unwrap_or_default())
        .long_about(whole.get_long_about().cloned().unwrap_or_default())
        .args(whole.get_arguments())
        .subcommands(whole.get_subcommands().filter(|command| !command.is_hide_set()))
}

fn main() -> ExitCode {
    let cli = Cli::from_arg_matches(&help::grouped(Cli::command()).get_matches()).unwrap_or_else(|error| error.exit());
    match run(cli) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::Finding) => ExitCode::from(EXIT_FINDING),
        Err(error) => {
            output::print_error(&format!("error: {error:#}"));
            ExitCode::from(exit_status(&error))
        }
    }
}

fn run(cli: Cli) -> Result<Outcome> {
    // The parent process reads the stderr of an internal command, which must hold nothing else.
    if !matches!(cli.command, Command::ReadTable(_) | Command::SandboxSupervisor { .. }) {
        logging::init(cli.verbose)?;
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "started");
    }
    // A stranger's release may be the working folder, and must not get to choose its own checkers.
    let is_in_strangers_release = matches!(
        cli.command,
        Command::Verify(_)
            | Command::Show(_)
            | Command::Prove(_)
            | Command::Recheck(_)
            | Command::Compare(_)
            | Command::Export(_)
            | Command::Audit(_)
    ) && cli.config.is_none()
        && Path::new(census_model::layout::RECORD).exists();
    if is_in_strangers_release {
        return cli.command.run(|| Ok(Config::default()));
    }
    cli.command.run(|| Config::load(cli.config.as_deref()))
}

fn exit_status(error: &anyhow::Error) -> u8 {
    if matches!(error.downcast_ref(), Some(census_collect::Error::Interrupted)) {
        return EXIT_INTERRUPTED;
    }
    let failed_verification = matches!(error.downcast_ref(), Some(census_publish::Error::Unverified(_)))
        || matches!(error.downcast_ref(), Some(census_release::Error::Unverified(_)))
        || matches!(error.downcast_ref(), Some(census_trend::Error::Release(census_release::Error::Unverified(_))))
        || matches!(error.downcast_ref(), Some(census_site::Error::Release(census_release::Error::Unverified(_))))
        || matches!(
            error.downcast_ref(),
            Some(census_site::Error::Recheck(census_trend::Error::Release(census_release::Error::Unverified(_))))
        );
    if failed_verification { EXIT_FINDING } else { EXIT_ERROR }
}

#[cfg(test)]
mod tests {
    fn assert_has_help(command: &clap::Command) {
        assert!(command.get_about().is_some(), "{command}");
        for argument in command.get_arguments() {
            assert!(argument.get_help().is_some(), "{command} {}", argument.get_id());
        }
        for subcommand in command.get_subcommands() {
            assert_has_help(subcommand);
        }
    }

    #[test]
    fn every_command_and_flag_has_help() {
        assert_has_help(&super::public_interface());
    }
}
