//! Which of a listing's environment variables a package is started with.

use std::collections::BTreeMap;

use super::input::Input;

const MOST_VARIABLES: usize = 64;
const LONGEST_NAME: usize = 128;

/// These say which code is loaded, or where it comes from. The census measures the package as its index has it, so they
/// stay the sandbox's own.
const RESERVED_NAMES: [&str; 14] = [
    "PATH",
    "HOME",
    "TMPDIR",
    "ENV",
    "BASH_ENV",
    "GCONV_PATH",
    "NODE_OPTIONS",
    "NODE_PATH",
    "PYTHONHOME",
    "PYTHONPATH",
    "VIRTUAL_ENV",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
];
/// Likewise, the settings of the dynamic loader and of the installers.
const RESERVED_PREFIXES: [&str; 4] = ["LD_", "NPM_CONFIG_", "PIP_", "UV_"];

#[derive(Default)]
pub(super) struct Environment {
    pub values: BTreeMap<String, String>,
    /// A secret that the listing requires or fixes is not among them.
    pub lacks_secret: bool,
    /// Nor is another value that any client would have set.
    pub lacks_value: bool,
}

impl Environment {
    /// The values that are fixed and no secret.
    pub fn as_listed(variables: &[Input<'_>]) -> Self {
        let mut environment = Self::default();
        for variable in variables {
            if variable.may_be_secret() {
                environment.lacks_secret |= variable.is_needed();
                continue;
            }
            let Some(value) = variable.value() else {
                environment.lacks_value |= variable.is_needed();
                continue;
            };
            match variable.name() {
                Some(name) if may_be_set(&name) && environment.values.len() < MOST_VARIABLES => {
                    environment.values.insert(name, value);
                }
                _ => environment.lacks_value = true,
            }
        }
        environment
    }

    /// No value at all.
    pub fn withheld(variables: &[Input<'_>]) -> Self {
        let needed = || variables.iter().filter(|variable| variable.is_needed());
        Self {
            values: BTreeMap::new(),
            lacks_secret: needed().any(|variable| variable.is_secret()),
            lacks_value: needed().any(|variable| !variable.is_secret()),
        }
    }
}

fn may_be_set(name: &str) -> bool {
    let is_portable = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    // npm, and most programs that take a proxy, read either case.
    let name = name.to_ascii_uppercase();
    let is_reserved =
        RESERVED_NAMES.contains(&name.as_str()) || RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    is_portable && name.len() <= LONGEST_NAME && !is_reserved
}
