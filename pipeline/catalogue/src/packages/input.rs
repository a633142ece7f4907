//! One argument or environment variable of a listed package: the value that the census can give it, if any.
//!
//! The registry has spelled its fields both in camel case and in snake case, so most are looked up under both.

use census_model::{Method, json::Json};

use crate::{
    row::{fill_defaults, text},
    secret_values::holds_secret,
};

const LONGEST_VALUE: usize = 4096;
const IS_SECRET: [&str; 2] = ["isSecret", "is_secret"];
/// The last words of names such as `AWS_ACCESS_KEY`, which listings often forget to mark as secret.
const SECRET_WORDS: [&str; 8] = ["key", "pass", "passwd", "passphrase", "pat", "credential", "credentials", "dsn"];

#[derive(Clone, Copy)]
pub(super) struct Input<'a> {
    listed: Json<'a>,
    method: &'a Method,
}

impl<'a> Input<'a> {
    pub fn all(package: Json<'a>, spellings: [&str; 2], method: &'a Method) -> Vec<Self> {
        let listed = package.pick(spellings).into_iter().flatten().flat_map(Json::items);
        listed.map(|listed| Self { listed, method }).collect()
    }

    pub fn name(self) -> Option<String> {
        text(self.listed.get("name"))
    }

    /// In lower case. A positional argument has only a hint.
    fn label(self) -> String {
        let label = self.listed.pick(["name", "valueHint", "value_hint"]).into_iter().find_map(text);
        label.unwrap_or_default().to_lowercase()
    }

    fn is_required(self) -> bool {
        has_flag(self.listed, ["isRequired", "is_required"])
    }

    /// A start without it is not the listed one, and so cannot count against the package.
    pub fn is_needed(self) -> bool {
        self.is_required() || (self.method.starts_packages_as_listed && self.has_fixed_value())
    }

    pub fn has_fixed_value(self) -> bool {
        text(self.listed.get("value")).is_some()
    }

    /// It is a secret, or one of its variables is.
    pub fn is_secret(self) -> bool {
        let mut variables = self.listed.get("variables").into_iter().flat_map(Json::members);
        self.is_marked(self.listed)
            || is_named_as_secret(&self.label())
            || variables.any(|(name, variable)| self.is_secret_variable(&name, variable))
    }

    fn is_marked(self, input: Json<'_>) -> bool {
        if !self.method.leaves_secrets_unfilled {
            return has_flag(input, IS_SECRET);
        }
        holds_secret(input)
    }

    fn is_secret_variable(self, name: &str, variable: Json<'_>) -> bool {
        self.is_marked(variable) || (self.method.starts_packages_as_listed && may_be_secret(name, variable))
    }

    /// Wider than [`Self::is_secret`], since the value of an environment variable would be published with the frame.
    pub fn may_be_secret(self) -> bool {
        self.is_secret() || may_be_secret(&self.label(), self.listed)
    }

    pub fn is_wildcard_scope(self) -> bool {
        let mut values = self.listed.pick(["value", "default"]).into_iter().filter_map(text);
        self.label().contains("scope") && values.any(|value| value.contains('*'))
    }

    /// An installer's option that changes nothing but its prompt.
    pub fn only_says_yes(self) -> bool {
        self.listed.pick(["name", "value"]).into_iter().filter_map(text).any(|word| word == "-y" || word == "--yes")
    }

    /// Its name, if that is an option and the listing says nothing else of it. Such a one asks its user for nothing.
    pub fn bare_switch(self) -> Option<String> {
        let about = ["value", "default", "description", "placeholder", "format", "valueHint", "value_hint"];
        let says_more = self.listed.pick(about).into_iter().any(|member| text(member).is_some());
        if says_more || self.listed.get("choices").is_some() || self.is_secret() {
            return None;
        }
        self.name().filter(|name| name.starts_with('-') && self.is_usable(name))
    }

    /// Its fixed value, or its default if it must be given.
    fn template(self) -> Option<String> {
        match text(self.listed.get("value")) {
            None if self.is_required() => text(self.listed.get("default")),
            fixed => fixed,
        }
    }

    /// `None` if only the user could say.
    pub fn value(self) -> Option<String> {
        let mut value = self.template()?;
        if self.is_secret() {
            return None;
        }
        if self.method.starts_packages_as_listed {
            value = fill_defaults(&value, self.listed.get("variables").into_iter().flat_map(Json::members));
        }
        if self.is_usable(&value) { Some(value) } else { None }
    }

    /// What it adds to a command line. `None` if only the user could say.
    pub fn words(self) -> Option<Vec<String>> {
        if self.template().is_none() {
            return self.choice_of_stdio();
        }
        let value = self.value()?;
        let is_named = self.listed.string("type").as_deref() == Some("named");
        Some(match self.name().filter(|name| is_named && self.is_usable(name)) {
            Some(name) if name.starts_with('-') => vec![name, value],
            Some(name) => vec![format!("--{name}"), value],
            None => vec![value],
        })
    }

    /// A switch or a subcommand called `stdio` needs no value.
    fn choice_of_stdio(self) -> Option<Vec<String>> {
        if self.label().trim_start_matches('-') != "stdio" {
            return None;
        }
        let word = if self.listed.get("name").is_some() { "--stdio" } else { "stdio" };
        Some(vec![word.to_owned()])
    }

    fn is_usable(self, word: &str) -> bool {
        if word.len() > LONGEST_VALUE || word.contains('\0') {
            return false;
        }
        if self.method.starts_packages_as_listed { !has_placeholder(word) } else { !word.contains('{') }
    }
}

fn has_flag(listed: Json<'_>, spellings: [&str; 2]) -> bool {
    listed.pick(spellings).into_iter().flatten().any(|flag| flag.as_bool() == Some(true))
}

/// Whether a header, an environment variable or an argument of this name holds a secret, marked or not.
pub(crate) fn is_name_of_secret(name: &str) -> bool {
    let lower_case = name.to_lowercase();
    let last_word = lower_case.rsplit(['-', '_']).next().unwrap_or_default();
    // An argument such as `--key` as often picks a column.
    let is_capitalized = name.starts_with(|first: char| first.is_ascii_uppercase());
    is_named_as_secret(&lower_case)
        || matches!(lower_case.as_str(), "authorization" | "cookie")
        || (is_capitalized && SECRET_WORDS.contains(&last_word))
}

fn is_named_as_secret(lower_case_name: &str) -> bool {
    let name = lower_case_name.replace(['-', '_'], "");
    ["apikey", "token", "password", "secret"].iter().any(|word| name.ends_with(word))
}

/// Its name suggests a secret, or its value is a URL with a login or a query.
fn may_be_secret(name: &str, listed: Json<'_>) -> bool {
    let name = name.to_lowercase();
    let last_word = name.rsplit(['-', '_']).next().unwrap_or_default();
    let mut values = listed.pick(["value", "default"]).into_iter().filter_map(text);
    is_named_as_secret(&name)
        || SECRET_WORDS.contains(&last_word)
        || values.any(|value| value.contains("://") && value.contains(['@', '?']))
}

/// A `{variable}` that nobody has filled in, or a `<hint>` for the whole value. The braces of JSON are neither.
fn has_placeholder(word: &str) -> bool {
    let starts_with_name = |rest: &str| rest.starts_with(|first: char| first.is_alphanumeric() || first == '_');
    let is_hint = word.starts_with('<') && word.ends_with('>');
    is_hint || word.split('{').skip(1).any(|rest| starts_with_name(rest.trim_start()))
}
