//! Closed vocabularies: each word is declared once, with the meaning that schemas, docs and reports show.

use std::fmt;

/// An enum whose variants are written as fixed words. [`vocabulary!`](crate::vocabulary!) declares one.
pub trait Vocabulary: Copy {
    /// What its words are for.
    const ABOUT: &str;

    /// Every word, in the order in which reports list them.
    fn terms() -> Vec<Term>;

    fn term(self) -> Term;
}

/// One word of any vocabulary, for code that serves every kind of census. Terms sort as their vocabulary lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    pub position: usize,
    pub word: &'static str,
    pub meaning: &'static str,
    /// The number of the first method that has it.
    pub since: u32,
}

impl Term {
    pub fn is(self, other: impl Vocabulary) -> bool {
        self.word == other.term().word
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word)
    }
}

/// A word that a vocabulary lacks.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("use one of: {}", known.join(", "))]
pub struct UnknownWord {
    pub known: Vec<&'static str>,
}

/// Declares an enum whose variants are written as fixed words. A word that a later method adds ends in
/// `since Method::V2`.
#[macro_export]
macro_rules! vocabulary {
    (@since) => { $crate::Method::V1 };
    (@since $method:expr) => { $method };
    ($(#[doc = $about:literal])* $name:ident { $($variant:ident = $word:literal: $meaning:literal $(since $method:expr)?,)+ }) => {
        $(#[doc = $about])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum $name {
            $(#[doc = $meaning] #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }

            pub const fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning),+ }
            }
        }

        impl $crate::Vocabulary for $name {
            const ABOUT: &str = concat!($($about),*);

            fn terms() -> Vec<$crate::Term> {
                Self::ALL.iter().map(|known| $crate::Vocabulary::term(*known)).collect()
            }

            fn term(self) -> $crate::Term {
                let since: &$crate::Method = match self { $(Self::$variant => $crate::vocabulary!(@since $($method)?)),+ };
                $crate::Term { position: self as usize, word: self.as_str(), meaning: self.meaning(), since: since.version }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::UnknownWord;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                match word {
                    $($word => Ok(Self::$variant),)+
                    _ => Err($crate::UnknownWord { known: vec![$($word),+] }),
                }
            }
        }
    };
}

/// Writes a type as the string of its `Display` and reads it with `FromStr`.
#[macro_export]
macro_rules! stored_as_string {
    ($name:ident, $($keyword:literal: $value:expr),+) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", $($keyword: $value),+ })
            }
        }
    };
}
