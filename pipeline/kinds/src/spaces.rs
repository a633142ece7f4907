//! The census of Hugging Face Spaces. A request wakes a Space at its owner's cost, so the Hub is asked first.

use std::time::Duration;

use census_model::{
    Kind, Timestamp,
    evidence::Invocation,
    json::Json,
    plan::Planned,
    row::{Reason, Skip, State},
    sibling::{
        Detail, ListedSpace, Served,
        space::{Space, StageSource},
        token,
    },
};
use census_protocol::{Conclusion, Finding, Miss, ScriptContext, Visit, Wanted};
use census_toolset::Tool;
use url::Url;

use crate::{
    remote::grade::served,
    sibling::{Found, Observed},
};

const RUNNING: &str = "RUNNING";
const FIELDS: &str = "expand[]=runtime&expand[]=sdk&expand[]=subdomain";
/// How long a read of the Hub shows that a Space runs.
const FRESH_FOR: Duration = Duration::from_secs(60);
const MOST_READS: usize = 3;

pub(crate) struct Seen {
    state: State,
    reason: Option<Reason>,
    row: Space,
    finding: Option<Finding>,
}

pub(crate) async fn observe(
    context: ScriptContext<'_>,
    planned: &Planned,
    listed: &ListedSpace,
    invocation: &Invocation,
) -> Result<Seen, Skip> {
    let mut seen = Seen::as_listed(listed);
    if listed.stage.as_deref().is_some_and(|stage| stage != RUNNING) {
        return Ok(seen);
    }
    let hub: Url = format!("{}?{FIELDS}", planned.endpoint).parse().map_err(|_| Skip::NotObserved)?;
    let apps = invocation.service(Invocation::SPACE_APPS).ok_or(Skip::NotObserved)?;
    for _ in 0..MOST_READS {
        let read = context.get(hub.clone(), Wanted::FromService).await;
        (seen.row.stage_source, seen.row.stage, seen.row.http_status) = (StageSource::FreshRead, None, read.status);
        let origin = match read.json() {
            Ok(fresh) => seen.take_fresh_read(fresh, &apps),
            Err(Miss::Skipped(skip)) => return Err(skip),
            Err(Miss::Failed(Reason::RateLimited)) => return Err(Skip::HostRateLimited),
            Err(_) if read.status == Some(404) => return Ok(Seen { state: State::SpaceNotFound, ..seen }),
            Err(miss) => return Ok(Seen { state: State::StageUnreadable, reason: miss.reason(), ..seen }),
        };
        let Some((origin, asked)) = origin.zip(read.asked) else { return Ok(seen) };
        match seen.converse(&context, &origin, asked.plus(FRESH_FOR)).await {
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
        Self { state: state_of(listed.stage.as_deref()), reason: None, row, finding: None }
    }

    /// Gives the origin of a Space that may be asked.
    fn take_fresh_read(&mut self, fresh: Json<'_>, apps: &Url) -> Option<Url> {
        let stage = fresh.get("runtime").and_then(|runtime| runtime.string("stage"));
        (self.row.stage, self.row.sdk) =
            (stage.as_deref().and_then(token), fresh.string("sdk").as_deref().and_then(token));
        self.state = match (stage.as_deref(), self.row.sdk.as_deref()) {
            (Some(RUNNING), Some("gradio")) => {
                let from_host = || {
                    Some(
                        fresh
                            .string("host")?
                            .rsplit('/')
                            .next()?
                            .strip_suffix(apps.host_str()?)?
                            .strip_suffix('.')?
                            .to_owned(),
                    )
                };
                let origin = fresh
                    .string("subdomain")
                    .map(String::from)
                    .or_else(from_host)
                    .and_then(|label| origin_of(&label, apps));
                self.state = State::StageUnreadable;
                return origin;
            }
            (Some(RUNNING), _) => State::RunningNotGradio,
            (stage, _) => state_of(stage),
        };
        None
    }

    async fn converse(&mut self, context: &ScriptContext<'_>, origin: &Url, until: Timestamp) -> Result<(), Skip> {
        self.row.http_status = None;
        for (path, is_sse) in [("/gradio_api/mcp/", false), ("/gradio_api/mcp/sse", true)] {
            let url = origin.join(path).map_err(|_| Skip::NotObserved)?;
            let talk = context.converse(Visit::of(url.clone(), is_sse, context.policy).known_awake(until)).await;
            self.row.contacted |= talk.contacted;
            self.row.requests_to_space += talk.requests;
            let finding = match talk.conclusion {
                Conclusion::Skipped(Skip::RobotsDisallow) if is_sse => break,
                Conclusion::Skipped(skip) => return Err(skip),
                Conclusion::Measured(finding) => finding,
            };
            let is_elsewhere = finding.state() == State::NotMcp && matches!(finding.http_status, Some(404 | 405));
            (self.state, self.reason) = (finding.state(), finding.reason);
            (self.row.transport, self.row.http_status) = (finding.transport, finding.http_status);
            (self.row.mcp_endpoint, self.finding) = (Some(url.into()), Some(finding));
            if !is_elsewhere {
                break;
            }
        }
        Ok(())
    }
}

/// The Hub names the host. Anything but one label could lead elsewhere.
fn origin_of(label: &str, apps: &Url) -> Option<Url> {
    let is_label = (1..=63).contains(&label.len()) && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let mut origin = apps.clone();
    origin.set_host(Some(&format!("{label}.{}", apps.host_str().filter(|_| is_label)?))).ok()?;
    Some(origin)
}

fn state_of(stage: Option<&str>) -> State {
    let mut stages =
        State::of(Kind::Spaces).into_iter().filter(|it| (State::RunningBuilding..=State::Deleting).contains(it));
    stage.map_or(State::StageUnreadable, |stage| stages.find(|it| it.as_str() == stage).unwrap_or(State::OtherStage))
}

impl Observed for Seen {
    fn grade(&self, _: &Planned) -> Found {
        // A 401 is the Hub's whole answer: it does not tell strangers of private or removed Spaces.
        let is_unread = self.state == State::StageUnreadable && self.reason != Some(Reason::Unauthorized);
        Found {
            state: self.state,
            reason: self.reason,
            complete: !is_unread && self.state != State::RobotsDisallowed,
            detail: Detail::Spaces(
                Space { served: self.finding.as_ref().map(served).unwrap_or_default(), ..self.row.clone() }.into(),
            ),
        }
    }

    fn whole_list(&self) -> Option<&[Tool]> {
        self.finding.as_ref()?.whole_list()
    }
}

#[cfg(test)]
mod tests;
