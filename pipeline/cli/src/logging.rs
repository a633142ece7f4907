//! The log on stderr, which `-v` and `RUST_LOG` turn on. The libraries emit `tracing` events, and this shows them.

use std::io::{self, Write};

use anyhow::Result;
use census_model::text::one_line;
use tracing::Metadata;
use tracing_subscriber::{
    EnvFilter,
    filter::{LevelFilter, filter_fn},
    fmt,
    layer::SubscriberExt as _,
    util::SubscriberInitExt as _,
};

use crate::output::print_error;

/// The name of every crate of this project starts with this.
const OWN_TARGETS: &str = "mcp_census";

/// `verbosity` is how often `-v` was given. It sets the level of each module that `RUST_LOG` does not name.
pub fn init(verbosity: u8) -> Result<()> {
    let mut levels = EnvFilter::builder().with_default_directive(LevelFilter::OFF.into()).from_env_lossy();
    if verbosity > 0 {
        let level = if verbosity == 1 { LevelFilter::INFO } else { LevelFilter::DEBUG };
        levels = levels.add_directive(format!("{OWN_TARGETS}={level}").parse()?);
    }
    let lines = fmt::layer().with_writer(|| LogWriter);
    tracing_subscriber::registry().with(lines).with(levels).with(filter_fn(is_own)).try_init()?;
    Ok(())
}

/// Dependencies log whole URLs and headers, so no value of `RUST_LOG` may show their events.
fn is_own(metadata: &Metadata<'_>) -> bool {
    metadata.target().starts_with(OWN_TARGETS)
}

/// Gets one whole event in each write, and prints it as one line above the progress bar.
struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        print_error(&one_line(text.trim_end(), usize::MAX));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
