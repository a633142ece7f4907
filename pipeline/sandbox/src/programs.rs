//! Finds the user's own node and npm, or python3 and uv, and the index that each is set to.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use census_model::{evidence::Ecosystem, text::one_line};
use serde_json::Value;
use url::Url;

use super::{jail::Jail, supervisor::Installer};

const SYSTEM_PYTHON: &str = "/usr/bin/python3";

pub(super) struct Toolchain {
    pub installer: Installer,
    /// The folder of a runtime that is not the system's.
    pub prefix: Option<PathBuf>,
    pub versions: BTreeMap<String, String>,
}

pub(super) fn locate(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_absolute() && path.is_file())
}

/// It runs in `/`, so that no project's settings in the present folder count.
pub fn output_of(program: &Path, arguments: &[&str]) -> Result<String, String> {
    let ended = Command::new(program).args(arguments).current_dir("/").stdin(Stdio::null()).output();
    match ended.map_err(|why| format!("{}: {why}", program.display()))? {
        ended if ended.status.success() => Ok(String::from_utf8_lossy(&ended.stdout).trim().to_owned()),
        ended => Err(format!(
            "{} failed: {}",
            program.display(),
            one_line(String::from_utf8_lossy(&ended.stderr).trim(), 300)
        )),
    }
}

fn needed(name: &str, way_out: &str) -> Result<PathBuf, String> {
    locate(name).ok_or(format!("there is no {name} on the PATH; {way_out}"))
}

fn without_login(index: &str) -> Result<String, String> {
    let is_plain =
        Url::parse(index).is_ok_and(|url| matches!(url.scheme(), "http" | "https") && !url.authority().contains('@'));
    is_plain
        .then(|| index.to_owned())
        .ok_or("your index is not a plain http or https URL, and no login enters a sandbox".to_owned())
}

/// The whole folder is shown to packages, so it must not be one that holds anything else.
fn own_prefix(prefix: &Path) -> Result<Option<PathBuf>, String> {
    let home = env::var_os("HOME").map(PathBuf::from).unwrap_or_default();
    if home.starts_with(prefix) || prefix == home.join(".local") {
        return Err(format!("a runtime lies directly in {}; install it in a folder of its own", prefix.display()));
    }
    Ok((!prefix.starts_with("/usr")).then(|| prefix.to_owned()))
}

impl Toolchain {
    pub fn find(ecosystem: Ecosystem, jail: &Jail) -> Result<Self, String> {
        match ecosystem {
            Ecosystem::Npm => Self::npm(jail),
            Ecosystem::Pypi => Self::uv(jail),
        }
    }

    fn npm(jail: &Jail) -> Result<Self, String> {
        let node = needed("node", "install Node.js")?;
        let npm = needed("npm", "install npm")?;
        // Either may be a version manager's shim.
        let about = output_of(&node, &["-p", "process.version + ' ' + process.execPath"])?;
        let (version, runtime) = about.split_once(' ').ok_or("node did not say where it is")?;
        let prefix = Path::new(runtime).ancestors().nth(2).ok_or("node is in no folder of its own")?;
        let beside = prefix.join("lib/node_modules/npm/bin/npm-cli.js");
        let script = if beside.is_file() { beside } else { npm.canonicalize().map_err(|why| why.to_string())? };
        let settings: Value =
            serde_json::from_str(&output_of(&npm, &["config", "list", "--json"])?).unwrap_or_default();
        let index = without_login(settings["registry"].as_str().unwrap_or_default())?;
        let roots =
            settings["cafile"].as_str().map(PathBuf::from).or_else(|| Some(env::var_os("NODE_EXTRA_CA_CERTS")?.into()));
        let installer = Installer {
            runtime: runtime.to_owned(),
            program: script.to_string_lossy().into_owned(),
            index: vec![format!("--registry={index}")],
            roots: roots.filter(|file| file.is_file()).map(|file| jail.lend(&file, "npm-roots.pem")).transpose()?,
        };
        let versions = [("node", version.to_owned()), ("npm", output_of(&npm, &["--version"])?)];
        Ok(Self {
            installer,
            prefix: own_prefix(prefix)?,
            versions: versions.map(|(name, it)| (name.to_owned(), it)).into(),
        })
    }

    fn uv(jail: &Jail) -> Result<Self, String> {
        let uv = needed("uv", "install it, as with `pipx install uv`")?;
        let python = Some(PathBuf::from(SYSTEM_PYTHON)).filter(|python| python.is_file());
        let python = python.map_or_else(|| needed("python3", "install Python"), Ok)?;
        // uv tells what it runs where it is itself, even from behind a shim.
        let ask = "import os, platform, sys\n\
                   print(os.environ['UV'], os.path.realpath(sys._base_executable), sys.base_prefix, platform.python_version(), sep='\\n')";
        let python = python.to_string_lossy();
        let about = output_of(
            &uv,
            &["run", "--offline", "--no-project", "--no-python-downloads", "--python", &python, "python", "-c", ask],
        )?;
        let [program, runtime, prefix, version] = about.lines().collect::<Vec<_>>()[..] else {
            return Err("uv and python3 did not say where they are".to_owned());
        };
        let roots = env::var_os("SSL_CERT_FILE").map(PathBuf::from).filter(|file| file.is_file());
        let installer = Installer {
            runtime: runtime.to_owned(),
            program: jail.lend(Path::new(program), "uv")?,
            index: uv_index()
                .map(|index| without_login(&index).map(|it| format!("--default-index={it}")))
                .transpose()?
                .into_iter()
                .collect(),
            roots: roots.map(|file| jail.lend(&file, "uv-roots.pem")).transpose()?,
        };
        let uv_version =
            output_of(Path::new(program), &["--version"])?.split(' ').nth(1).unwrap_or_default().to_owned();
        let versions = [("python".to_owned(), version.to_owned()), ("uv".to_owned(), uv_version)].into();
        Ok(Self { installer, prefix: own_prefix(Path::new(prefix))?, versions })
    }
}

/// `None` leaves uv to its own default.
fn uv_index() -> Option<String> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let folder = variable("XDG_CONFIG_HOME").or_else(|| Some(variable("HOME")? + "/.config"));
    let files =
        [variable("UV_CONFIG_FILE"), folder.map(|folder| folder + "/uv/uv.toml"), Some("/etc/uv/uv.toml".to_owned())];
    let in_files = || files.into_iter().flatten().find_map(|file| index_in(&std::fs::read_to_string(file).ok()?));
    variable("UV_DEFAULT_INDEX").or_else(|| variable("UV_INDEX_URL")).or_else(in_files)
}

fn index_in(settings: &str) -> Option<String> {
    let settings: Value = toml::from_str(settings).ok()?;
    let default = settings["index"].as_array().into_iter().flatten().find(|index| index["default"] == true);
    let places = [default.map(|index| &index["url"]), settings["pip"].get("index-url"), settings.get("index-url")];
    places.into_iter().flatten().find_map(Value::as_str).map(String::from)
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
        assert!(without_login("https://me:key@a.example/simple").is_err());
    }
}
