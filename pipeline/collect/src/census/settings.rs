//! What a census is asked to do. Flags, `census.toml` and defaults are already merged in these.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use census_catalogue::{Service, plan::Control};
use census_kinds::AnyKind;
use census_model::{
    Digest, files,
    files::FileEntry,
    frame::FrameFigures,
    plan::{Planned, Rule},
};
use census_net::{Network, NetworkSettings, SetupError};

use crate::{
    frame::{Listed, SecondReadFile},
    probe,
    reach::Lookups,
    service::Services,
};

/// For the name of a service, as opposed to that of a measured server.
pub const SERVICE_DNS_TIMEOUT: Duration = Duration::from_secs(10);
/// Registry pages have taken 25 s.
const SERVICE_TIMEOUT: Duration = Duration::from_secs(90);

/// The settings of all three stages.
pub struct Settings {
    pub frame: FrameSettings,
    pub plan: PlanSettings,
    pub probe: probe::Settings,
}

#[derive(Default)]
pub struct FrameSettings {
    /// `None` if the user named no kind. A new frame is then of the default kind, and a stored one keeps its own.
    pub kind: Option<AnyKind>,
    /// Whether the user named any source. If not, `catalogues` has the kind's own, and any stored frame will do.
    pub names_sources: bool,
    pub catalogues: Vec<Listed>,
    pub files: Vec<PathBuf>,
    pub npm_searches: Vec<String>,
    pub second_reads: Vec<SecondReadFile>,
    /// Between requests to a catalogue, in place of its own pace.
    pub page_interval: Option<Duration>,
    pub services: ServiceSettings,
}

impl FrameSettings {
    /// Of the files and the second reads. A pipe can be read only once, and is left out.
    pub(super) fn file_hashes(&self) -> files::Result<Vec<Digest>> {
        let paths = self.files.iter().chain(self.second_reads.iter().map(|read| &read.path));
        paths.filter(|path| path.is_file()).map(|path| Ok(FileEntry::of_stored(path)?.sha256)).collect()
    }
}

pub struct PlanSettings {
    /// Without the earlier cohorts, which come from `control` and `former`.
    pub rule: Rule,
    /// Whether the user named any part of the rule. If not, any stored plan will do.
    pub names_rule: bool,
    pub control: Option<Control>,
    pub former: Option<Box<FindOldAddresses>>,
    /// The hashes of the previous release's opt-outs, for the shards that probe the plan.
    pub opt_outs: Vec<Digest>,
    /// Set if, and only if, the rule has signals.
    pub lookups: Option<LookupSettings>,
}

/// Given a run folder, its frame and the rows of the control, finds the endpoints of an earlier release whose
/// servers have moved. The caller supplies it, because this crate does not read releases.
pub type FindOldAddresses = dyn Fn(&Path, &FrameFigures, &[Planned]) -> files::Result<Control>;

/// How to look up reach signals.
pub struct LookupSettings {
    pub services: ServiceSettings,
    /// The folder that keeps answers between runs.
    pub cache: PathBuf,
    /// Between requests to one provider, in place of that provider's own pace.
    pub interval: Option<Duration>,
}

impl LookupSettings {
    pub(crate) fn connect(&self) -> Result<Lookups, SetupError> {
        Ok(Lookups { services: self.services.connect()?, cache: self.cache.clone(), interval: self.interval })
    }
}

/// How to reach the APIs of catalogues and counters. It has no `Debug`, since it holds tokens.
#[derive(Clone, Default)]
pub struct ServiceSettings {
    pub network: NetworkSettings,
    /// In place of the default URLs, with no final slash.
    pub urls: BTreeMap<Service, String>,
    pub tokens: BTreeMap<Service, String>,
    pub tenants: BTreeMap<Service, String>,
}

impl ServiceSettings {
    /// Loads the root certificates and sets up the resolver. It sends nothing.
    pub fn connect(&self) -> Result<Services, SetupError> {
        Ok(Services {
            network: Arc::new(Network::new(&self.network, SERVICE_DNS_TIMEOUT)?),
            urls: self.urls.clone(),
            tokens: self.tokens.clone(),
            tenants: self.tenants.clone(),
            timeout: SERVICE_TIMEOUT,
        })
    }
}
