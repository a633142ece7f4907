//! How durations, ranges and the like are written.

use std::{
    ffi::OsStr,
    net::{IpAddr, SocketAddr},
    str::FromStr,
    time::Duration,
};

use census_model::{plan::Top, reach::Signal};
use clap::builder::{PossibleValue, TypedValueParser};
use ipnet::IpNet;
use serde::Deserialize;

/// A value that reads the same from a flag and from the file, where it may also be a bare number.
#[derive(Debug, Clone, Copy)]
pub struct Written<T>(pub T);

pub trait Parse: Sized {
    fn parse(text: &str) -> Result<Self, &'static str>;
}

impl<T: Parse> FromStr for Written<T> {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        T::parse(text.trim()).map(Self)
    }
}

impl<'de, T: Parse> Deserialize<'de> for Written<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        value.as_str().map_or_else(|| value.to_string(), str::to_owned).parse().map_err(serde::de::Error::custom)
    }
}

impl Parse for Duration {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let duration = humantime::parse_duration(text).map_err(|_| "write a duration like 250ms, 15s or 2h")?;
        let is_in_range =
            duration <= Self::from_secs(30 * 24 * 3600) && duration.subsec_nanos().is_multiple_of(1_000_000);
        is_in_range.then_some(duration).ok_or("write a duration in whole milliseconds, of up to 30 days")
    }
}

impl Parse for IpNet {
    fn parse(text: &str) -> Result<Self, &'static str> {
        text.parse().or_else(|_| text.parse::<IpAddr>().map(Self::from)).map_err(|_| "write a range like 10.20.0.0/16")
    }
}

impl Parse for SocketAddr {
    fn parse(text: &str) -> Result<Self, &'static str> {
        text.parse()
            .or_else(|_| text.parse().map(|ip| Self::new(ip, 53)))
            .map_err(|_| "write an IP address, with or without :PORT")
    }
}

impl Parse for Top {
    fn parse(text: &str) -> Result<Self, &'static str> {
        text.parse()
    }
}

impl Parse for &'static [Signal] {
    fn parse(text: &str) -> Result<Self, &'static str> {
        let named = Signal::ALL.iter().find(|signal| signal.as_str() == text).map(std::slice::from_ref);
        named
            .or((text == "all").then_some(Signal::ALL))
            .ok_or("use one of: npm, pypi, docker-hub, github-stars, package-exists, all")
    }
}

/// Reads a word of a vocabulary, and tells help and completions all of its words.
#[derive(Clone)]
pub struct Word<T: 'static>(pub &'static [T], pub fn(T) -> &'static str);

impl<T: Copy + Send + Sync + FromStr<Err = String>> TypedValueParser for Word<T> {
    type Value = T;

    fn parse_ref(&self, command: &clap::Command, flag: Option<&clap::Arg>, word: &OsStr) -> Result<T, clap::Error> {
        T::from_str.parse_ref(command, flag, word)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(|word| self.1(*word).into())))
    }
}
