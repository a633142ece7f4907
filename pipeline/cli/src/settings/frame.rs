//! The settings of the frame: which sources to read, and where the catalogues are.

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use census_catalogue::Catalogue;
use census_collect::{
    census::{FrameSettings, ServiceSettings},
    frame::{Listed, SecondReadFile},
};
use census_kinds::AnyKind;

use super::Resolver;
use crate::{
    options::{FrameOptions, flag_or_key, flags_or_key},
    services::base_url,
};

impl Resolver<'_> {
    pub fn frame(&self, flags: &FrameOptions) -> Result<FrameSettings> {
        let keys = &self.config.frame;
        let named_kind = flags.kind.or(keys.kind);
        let kind = named_kind.unwrap_or_default();

        // Naming any source by flag, or another kind, replaces all the sources that the config names.
        let is_configured_kind = kind == keys.kind.unwrap_or_default();
        let sources = if !flags.names_sources() && is_configured_kind { keys } else { flags };
        let catalogues = catalogues(sources, kind)?;
        let services = if catalogues.is_empty() { ServiceSettings::default() } else { self.catalogue_services(flags)? };

        let mut second_reads = Vec::new();
        for read in flags_or_key(&flags.second_read, &sources.second_read) {
            second_reads.push(SecondReadFile { of: read.of.clone(), path: read.path.clone() });
        }
        Ok(FrameSettings {
            kind: named_kind,
            names_sources: flags.names_sources() || keys.names_sources(),
            catalogues,
            files: sources.from.clone(),
            npm_searches: sources.npm_search.clone(),
            second_reads,
            page_interval: flag_or_key(flags.page_interval, keys.page_interval),
            services,
        })
    }

    /// The registry's URL comes from `--registry-url`, `--service`, `registry_url` or `[services]`, in that order.
    fn catalogue_services(&self, flags: &FrameOptions) -> Result<ServiceSettings> {
        let mut settings = self.service_settings()?;
        let registry = Catalogue::McpRegistry.service();
        let is_set_by_service_flag = self.services.service.iter().any(|(service, _)| *service == registry);
        let mut registry_url = flags.registry_url.as_ref();
        if registry_url.is_none() && !is_set_by_service_flag {
            registry_url = self.config.frame.registry_url.as_ref();
        }
        if let Some(url) = registry_url {
            settings.urls.insert(registry, base_url(url).context("--registry-url")?);
        }
        Ok(settings)
    }
}

/// What a census of this kind reads if no source is named.
pub fn default_catalogue(kind: AnyKind) -> Listed {
    at_usual_url(kind.catalogues[0])
}

fn at_usual_url(catalogue: Catalogue) -> Listed {
    Listed { catalogue, other_url: None }
}

/// The catalogues to walk, in order of name and each once.
fn catalogues(sources: &FrameOptions, kind: AnyKind) -> Result<Vec<Listed>> {
    if !sources.names_sources() {
        return Ok(vec![default_catalogue(kind)]);
    }
    ensure!(kind.supports.files || sources.from.is_empty(), "only the Hub can list Spaces; leave out --from");
    ensure!(
        kind.supports.packages || sources.npm_search.is_empty(),
        "--npm-search finds packages; add --kind packages"
    );
    let readable = kind.catalogues;
    let mut listed = Vec::new();
    for source in &sources.source {
        if source == "all" {
            listed.extend(readable.iter().copied().filter(|catalogue| catalogue.is_open()).map(at_usual_url));
        } else {
            listed.push(parse_source(source)?);
        }
    }
    if let Some(unreadable) = listed.iter().find(|listed| !readable.contains(&listed.catalogue)) {
        let names: Vec<_> = readable.iter().map(|catalogue| catalogue.as_str()).collect();
        bail!("--source {}: the kind {kind} reads only {}", unreadable.name(), names.join(", "));
    }
    listed.sort_by_key(Listed::name);
    listed.dedup_by_key(|listed| listed.name());
    Ok(listed)
}

/// A catalogue's name, or the URL of another registry.
fn parse_source(source: &str) -> Result<Listed> {
    if source.contains("://") {
        let url = base_url(source).context("--source")?;
        return Ok(Listed { catalogue: Catalogue::McpRegistry, other_url: Some(url) });
    }
    match source.parse() {
        Ok(catalogue) => Ok(at_usual_url(catalogue)),
        Err(choices) => Err(anyhow!("--source {source}: {choices}, all, or a registry's URL")),
    }
}
