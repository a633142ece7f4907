//! One attempt at a Space: a fresh read of its stage on the Hub, and a conversation only while that shows it running.

use std::time::Duration;

use census_catalogue::providers::spaces::APPS;
use census_model::{
    Timestamp,
    json::Json,
    row::{self, Reason, Skip},
};
use census_protocol::{Conclusion, Finding, Miss, ScriptContext, Visit, Wanted};
use url::Url;

use super::{ListedSpace, Space, StageSource, State};
use crate::{Job, Served, row::token};

const RUNNING: &str = "RUNNING";
const FIELDS: &str = "expand[]=runtime&expand[]=sdk&expand[]=subdomain";
/// How long a read of the Hub shows that a Space runs.
const FRESH_FOR: Duration = Duration::from_secs(60);
const MOST_READS: usize = 3;

pub struct Seen {
    pub(super) state: State,
    pub(super) reason: Option<Reason>,
    pub(super) row: Space,
    pub(super) finding: Option<Finding>,
}

pub(super) async fn observe(context: ScriptContext<'_>, job: Job<'_>, listed: ListedSpace) -> Result<Seen, Skip> {
    let mut seen = Seen::as_listed(&listed);
    if listed.stage.as_deref().is_some_and(|stage| stage != RUNNING) {
        return Ok(seen);
    }
    let hub: Url = format!("{}?{FIELDS}", job.planned.endpoint).parse().map_err(|_| Skip::NotObserved)?;
    let apps = job.service(APPS).ok_or(Skip::NotObserved)?;
    for _ in 0..MOST_READS {
        let read = context.get(hub.clone(), Wanted::FromService).await;
        seen.row.stage_source = StageSource::FreshRead;
        seen.row.stage = None;
        seen.row.http_status = read.status;
        let origin = match read.json() {
            Ok(fresh) => seen.take_fresh_read(fresh, &apps),
            Err(Miss::Skipped(skip)) => return Err(skip),
            Err(Miss::Failed(Reason::RateLimited)) => return Err(Skip::HostRateLimited),
            Err(_) if read.status == Some(404) => return Ok(Seen { state: State::SpaceNotFound, ..seen }),
            Err(miss) => return Ok(Seen { state: State::StageUnreadable, reason: miss.reason(), ..seen }),
        };
        let (Some(origin), Some(asked)) = (origin, read.asked) else { return Ok(seen) };
        match seen.converse(&context, &origin, asked.plus(FRESH_FOR)).await {
            // The read was too old by the time of the Space's turn, so the Hub is asked again.
            Err(Skip::HfSpace) => {}
            Err(Skip::RobotsDisallow) => return Ok(Seen { state: State::RobotsDisallowed, ..seen }),
            ended => return ended.map(|()| seen),
        }
    }
    Err(Skip::HfSpace)
}

impl Seen {
    fn as_listed(listed: &ListedSpace) -> Self {
        let row = Space {
            id: listed.id.clone(),
            tier: listed.tier,
            likes_frame: listed.likes,
            sdk: listed.sdk.as_deref().and_then(token),
            stage: listed.stage.as_deref().and_then(token),
            stage_source: StageSource::Listing,
            contacted: false,
            requests_to_space: 0,
            mcp_endpoint: None,
            transport: None,
            http_status: None,
            served: Served::default(),
        };
        Self { state: State::of_stage(listed.stage.as_deref()), reason: None, row, finding: None }
    }

    /// Gives the origin of a Space that may be asked.
    fn take_fresh_read(&mut self, fresh: Json<'_>, apps: &Url) -> Option<Url> {
        let stage = fresh.get("runtime").and_then(|runtime| runtime.string("stage"));
        self.row.stage = stage.as_deref().and_then(token);
        self.row.sdk = fresh.string("sdk").as_deref().and_then(token);
        if stage.as_deref() != Some(RUNNING) {
            self.state = State::of_stage(stage.as_deref());
            return None;
        }
        if self.row.sdk.as_deref() != Some("gradio") {
            self.state = State::RunningNotGradio;
            return None;
        }
        // This stands if the Hub names no usable host. Otherwise the conversation decides.
        self.state = State::StageUnreadable;
        origin_of(&label_of(fresh, apps)?, apps)
    }

    async fn converse(&mut self, context: &ScriptContext<'_>, origin: &Url, until: Timestamp) -> Result<(), Skip> {
        self.row.http_status = None;
        for (path, is_sse) in [("/gradio_api/mcp/", false), ("/gradio_api/mcp/sse", true)] {
            let url = origin.join(path).map_err(|_| Skip::NotObserved)?;
            let held = context.converse(Visit::of(url.clone(), is_sse, context.policy).known_awake(until)).await;
            self.row.contacted |= held.contacted;
            self.row.requests_to_space += held.requests;
            let finding = match held.conclusion {
                Conclusion::Skipped(Skip::RobotsDisallow) if is_sse => break,
                Conclusion::Skipped(skip) => return Err(skip),
                Conclusion::Measured(finding) => *finding,
            };
            let is_elsewhere = finding.state() == row::State::NotMcp && matches!(finding.http_status, Some(404 | 405));
            self.state = finding.state().into();
            self.reason = finding.reason;
            self.row.transport = finding.transport;
            self.row.http_status = finding.http_status;
            self.row.mcp_endpoint = Some(url.into());
            self.finding = Some(finding);
            if !is_elsewhere {
                break;
            }
        }
        Ok(())
    }
}

/// The Space's own part of its host name, which the Hub gives by itself or in a whole URL.
fn label_of(fresh: Json<'_>, apps: &Url) -> Option<String> {
    if let Some(subdomain) = fresh.string("subdomain") {
        return Some(subdomain.into_owned());
    }
    let url = fresh.string("host")?;
    let host = url.rsplit('/').next()?;
    Some(host.strip_suffix(apps.host_str()?)?.strip_suffix('.')?.to_owned())
}

/// The Hub names the host. Anything but one label could lead elsewhere.
fn origin_of(label: &str, apps: &Url) -> Option<Url> {
    let is_label = (1..=63).contains(&label.len()) && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    if !is_label {
        return None;
    }
    let mut origin = apps.clone();
    origin.set_host(Some(&format!("{label}.{}", apps.host_str()?))).ok()?;
    Some(origin)
}

#[cfg(test)]
mod tests;
