//! Finds the user's own node and npm, or python3 and uv, and the index that each is set to.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

use census_model::evidence::Ecosystem;
use serde_json::Value;
use url::Url;

use crate::{
    error::SetupError,
    jail::Jail,
    programs::{locate, output_of},
    supervisor::Installer,
};

const SYSTEM_PYTHON: &str = "/usr/bin/python3";

/// uv tells what it runs where it is itself, even from behind a shim.
const PRINT_PYTHON_PATHS: &str = "import os, platform, sys\n\
    print(os.environ['UV'], os.path.realpath(sys._base_executable), sys.base_prefix, platform.python_version(), sep='\\n')";

pub(crate) struct Toolchain {
    pub installer: Installer,
    /// The folder of a runtime that is not the system's.
    pub prefix: Option<PathBuf>,
    pub versions: BTreeMap<String, String>,
}

impl Toolchain {
    pub fn find(ecosystem: Ecosystem, jail: &Jail) -> Result<Self, SetupError> {
        match ecosystem {
            Ecosystem::Npm => Self::npm(jail),
            Ecosystem::Pypi => Self::uv(jail),
        }
    }

    fn npm(jail: &Jail) -> Result<Self, SetupError> {
        let node = locate("node", "install Node.js")?;
        let npm = locate("npm", "install npm")?;
        // Either may be a version manager's shim.
        let about = output_of(&node, &["-p", "process.version + ' ' + process.execPath"])?;
        let (node_version, runtime) = about.split_once(' ').ok_or(SetupError::NodeNotLocated)?;
        let prefix = Path::new(runtime).ancestors().nth(2).ok_or(SetupError::NodeWithoutPrefix)?;
        let bundled_npm = prefix.join("lib/node_modules/npm/bin/npm-cli.js");
        let script = if bundled_npm.is_file() { bundled_npm } else { npm.canonicalize()? };

        let settings: Value =
            serde_json::from_str(&output_of(&npm, &["config", "list", "--json"])?).unwrap_or_default();
        let index = settings["registry"].as_str().unwrap_or_default();
        check_no_login(index)?;
        let roots = match settings["cafile"].as_str() {
            Some(file) => Some(PathBuf::from(file)),
            None => env::var_os("NODE_EXTRA_CA_CERTS").map(PathBuf::from),
        };
        let installer = Installer {
            runtime: runtime.to_owned(),
            program: script.to_string_lossy().into_owned(),
            index_options: vec![format!("--registry={index}")],
            roots: share_roots(jail, roots, "npm-roots.pem")?,
        };
        let npm_version = output_of(&npm, &["--version"])?;
        let versions = BTreeMap::from([("node".to_owned(), node_version.to_owned()), ("npm".to_owned(), npm_version)]);
        Ok(Self { installer, prefix: prefix_to_share(prefix)?, versions })
    }

    fn uv(jail: &Jail) -> Result<Self, SetupError> {
        let uv = locate("uv", "install it, as with `pipx install uv`")?;
        let python = if Path::new(SYSTEM_PYTHON).is_file() {
            SYSTEM_PYTHON.to_owned()
        } else {
            locate("python3", "install Python")?.to_string_lossy().into_owned()
        };
        let mut arguments = vec!["run", "--offline", "--no-project", "--no-python-downloads", "--python", &python];
        arguments.extend(["python", "-c", PRINT_PYTHON_PATHS]);
        let about = output_of(&uv, &arguments)?;
        let [real_uv, runtime, prefix, python_version] = about.lines().collect::<Vec<_>>()[..] else {
            return Err(SetupError::UvNotLocated);
        };
        let real_uv = Path::new(real_uv);

        let program = jail.share(real_uv, "uv")?;
        let mut index_options = Vec::new();
        if let Some(index) = uv_index() {
            check_no_login(&index)?;
            index_options.push(format!("--default-index={index}"));
        }
        let roots = share_roots(jail, env::var_os("SSL_CERT_FILE").map(PathBuf::from), "uv-roots.pem")?;
        let installer = Installer { runtime: runtime.to_owned(), program, index_options, roots };
        let uv_version = output_of(real_uv, &["--version"])?.split(' ').nth(1).unwrap_or_default().to_owned();
        let versions =
            BTreeMap::from([("python".to_owned(), python_version.to_owned()), ("uv".to_owned(), uv_version)]);
        Ok(Self { installer, prefix: prefix_to_share(Path::new(prefix))?, versions })
    }
}

fn check_no_login(index: &str) -> Result<(), SetupError> {
    match Url::parse(index) {
        Ok(url) if matches!(url.scheme(), "http" | "https") && !url.authority().contains('@') => Ok(()),
        _ => Err(SetupError::IndexWithLogin),
    }
}

/// The path inside the sandbox of the user's extra root certificates, if there are any.
fn share_roots(jail: &Jail, file: Option<PathBuf>, name: &str) -> Result<Option<String>, SetupError> {
    match file {
        Some(file) if file.is_file() => Ok(Some(jail.share(&file, name)?)),
        _ => Ok(None),
    }
}

/// The whole folder is shown to packages, so it must not be one that holds anything else. `/usr` is shown anyway.
fn prefix_to_share(prefix: &Path) -> Result<Option<PathBuf>, SetupError> {
    let home = env::var_os("HOME").map(PathBuf::from).unwrap_or_default();
    if home.starts_with(prefix) || prefix == home.join(".local") {
        return Err(SetupError::SharedPrefix(prefix.to_owned()));
    }
    if prefix.starts_with("/usr") { Ok(None) } else { Ok(Some(prefix.to_owned())) }
}

/// `None` leaves uv to its own default.
fn uv_index() -> Option<String> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    if let Some(index) = variable("UV_DEFAULT_INDEX").or_else(|| variable("UV_INDEX_URL")) {
        return Some(index);
    }
    let config_folder = variable("XDG_CONFIG_HOME").or_else(|| Some(variable("HOME")? + "/.config"));
    let user_file = config_folder.map(|folder| folder + "/uv/uv.toml");
    let files = [variable("UV_CONFIG_FILE"), user_file, Some("/etc/uv/uv.toml".to_owned())];
    files.into_iter().flatten().find_map(|file| index_in(&fs::read_to_string(file).ok()?))
}

/// The default index that a `uv.toml` names.
fn index_in(settings: &str) -> Option<String> {
    let settings: Value = toml::from_str(settings).ok()?;
    let default = settings["index"].as_array().into_iter().flatten().find(|index| index["default"] == true);
    let spellings = [default.map(|index| &index["url"]), settings["pip"].get("index-url"), settings.get("index-url")];
    spellings.into_iter().flatten().find_map(Value::as_str).map(String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uvs_default_index_is_found_in_each_spelling() {
        for settings in
            ["index-url = 'a'", "[pip]\nindex-url = 'a'", "[[index]]\nurl = 'b'\n[[index]]\nurl = 'a'\ndefault = true"]
        {
            assert_eq!(index_in(settings).as_deref(), Some("a"), "{settings}");
        }
    }

    #[test]
    fn an_index_with_a_login_is_refused() {
        assert!(check_no_login("https://a.example/simple").is_ok());
        assert!(check_no_login("https://me:key@a.example/simple").is_err());
    }
}
