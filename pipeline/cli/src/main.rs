//! The `mcp-census` command. It reads settings, calls the libraries and prints; the logic lives there.

mod commands;
mod config;
mod live;
mod located;
mod options;
mod output;
mod progress;
mod render;
mod services;
mod signing;
mod written;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{CommandFactory as _, Parser};
use commands::{Command, Outcome};
use config::Config;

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
}

/// Without the commands that the program keeps for itself, which completion scripts would otherwise offer.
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
    let cli = Cli::parse();
    // A stranger's release may be the working folder, and must not get to choose its own checkers.
    let is_in_strangers_release = matches!(cli.command, Command::Verify(_) | Command::Show(_))
        && cli.config.is_none()
        && Path::new(census_model::layout::RECORD).exists();
    let config = || if is_in_strangers_release { Ok(Config::default()) } else { Config::load(cli.config.as_deref()) };
    match cli.command.run(config) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::Finding) => ExitCode::from(1),
        Err(error) => {
            output::print_error(&format!("error: {error:#}"));
            match (error.downcast_ref(), error.downcast_ref()) {
                (Some(census_collect::Error::Interrupted), _) => ExitCode::from(130),
                (_, Some(census_publish::Error::Unverified(_))) => ExitCode::from(1),
                _ if matches!(error.downcast_ref(), Some(census_trend::Error::Unverified { .. })) => ExitCode::from(1),
                _ => ExitCode::from(2),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    fn without_help(command: &clap::Command) -> Vec<String> {
        let bare = command.get_arguments().filter(|argument| argument.get_help().is_none());
        let own = bare.map(|argument| argument.get_id().to_string());
        let own = own.chain(command.get_about().is_none().then(String::new));
        own.map(|name| format!("{command} {name}")).chain(command.get_subcommands().flat_map(without_help)).collect()
    }

    #[test]
    fn every_command_and_flag_has_help() {
        assert_eq!(without_help(&super::public_interface()), [""; 0]);
    }
}
