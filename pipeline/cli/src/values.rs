//! Reads durations, address ranges and the like, in the same way from a flag and from `census.toml`.

use std::{
    error::Error,
    ffi::OsStr,
    net::{IpAddr, SocketAddr},
    slice,
    str::FromStr,
    time::Duration,
};

use anyhow::{Context as _, Result, bail, ensure};
use census_model::{plan::Top, reach::Signal};
use clap::builder::{PossibleValue, TypedValueParser};
use ipnet::IpNet;
use serde::Deserialize;

/// Its milliseconds fit in the `u32` that evidence stores.
const LONGEST_DURATION: Duration = Duration::from_secs(30 * 24 * 3600);
const DNS_PORT: u16 = 53;

/// A value that clap and serde both read with [`Parse`].
#[derive(Debug, Clone, Copy)]
pub struct Parsed<T>(pub T);

pub trait Parse: Sized {
    /// The error says how to write the value.
    fn parse(text: &str) -> Result<Self>;
}

impl<T: Parse> FromStr for Parsed<T> {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        T::parse(text.trim()).map(Self)
    }
}

impl<'de, T: Parse> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text,
            // Such as `top = 50`.
            other => other.to_string(),
        };
        text.parse().map_err(serde::de::Error::custom)
    }
}

impl Parse for Duration {
    fn parse(text: &str) -> Result<Self> {
        let Ok(duration) = humantime::parse_duration(text) else {
            bail!("write a duration like 250ms, 15s or 2h");
        };
        let is_whole_millis = duration.subsec_nanos().is_multiple_of(1_000_000);
        ensure!(
            is_whole_millis && duration <= LONGEST_DURATION,
            "write a duration in whole milliseconds, of up to 30 days"
        );
        Ok(duration)
    }
}

impl Parse for IpNet {
    fn parse(text: &str) -> Result<Self> {
        if let Ok(address) = text.parse::<IpAddr>() {
            return Ok(address.into());
        }
        text.parse().ok().context("write a range like 10.20.0.0/16")
    }
}

/// The address of a name server.
impl Parse for SocketAddr {
    fn parse(text: &str) -> Result<Self> {
        if let Ok(address) = text.parse() {
            return Ok(Self::new(address, DNS_PORT));
        }
        text.parse().ok().context("write an IP address, with or without :PORT")
    }
}

impl Parse for Top {
    fn parse(text: &str) -> Result<Self> {
        text.parse().map_err(anyhow::Error::msg)
    }
}

/// One signal, or all of them.
impl Parse for &'static [Signal] {
    fn parse(text: &str) -> Result<Self> {
        if text == "all" {
            return Ok(Signal::ALL);
        }
        match Signal::ALL.iter().find(|signal| signal.as_str() == text) {
            Some(signal) => Ok(slice::from_ref(signal)),
            None => bail!("use one of: npm, pypi, docker-hub, github-stars, package-exists, all"),
        }
    }
}

/// Reads a word of a vocabulary, and tells help and completions all of its words. It holds the values, and the
/// function that spells one.
#[derive(Clone)]
pub struct WordParser<T: 'static>(pub &'static [T], pub fn(T) -> &'static str);

impl<T> TypedValueParser for WordParser<T>
where
    T: Copy + Send + Sync + FromStr,
    T::Err: Into<Box<dyn Error + Send + Sync>>,
{
    type Value = T;

    fn parse_ref(&self, command: &clap::Command, flag: Option<&clap::Arg>, word: &OsStr) -> Result<T, clap::Error> {
        T::from_str.parse_ref(command, flag, word)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        let Self(values, spell) = self;
        Some(Box::new(values.iter().map(|value| spell(*value).into())))
    }
}
