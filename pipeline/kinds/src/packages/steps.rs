//! From a trial to the outcome of each step: install, start, handshake, tools and load.

use census_catalogue::packages::Declared;
use census_model::{
    Method,
    evidence::{Cap, Ending, Launch, Trial},
    json::Json,
    row::{self, ListStatus, Skip},
};
use census_protocol::{self as protocol, Conclusion, Finding, Input, Machine as _, Need, Piped};
use census_toolset::Tool;

use super::{PackageReason, Reason, Start, State, Step, causes, load};
use crate::row::KindReason;

pub(super) struct Judged {
    pub state: State,
    pub reason: Option<Reason>,
    /// One for each [`Stage`].
    pub steps: [Step; 4],
}

#[derive(Clone, Copy)]
enum Stage {
    Install,
    Start,
    Handshake,
    ToolsList,
}

impl Stage {
    fn failure(self) -> State {
        match self {
            Self::Install => State::InstallFailed,
            Self::Start => State::StartFailed,
            Self::Handshake => State::HandshakeFailed,
            Self::ToolsList => State::ToolsFailed,
        }
    }

    /// The earlier steps passed, and the later ones were not reached.
    fn steps_ending_in(self, last: Step) -> [Step; 4] {
        let mut steps = [Step::NotReached; 4];
        steps[..self as usize].fill(Step::Passed);
        steps[self as usize] = last;
        steps
    }
}

impl Judged {
    pub const NOT_RUN: Self = Self { state: State::NotRun, reason: None, steps: [Step::NotReached; 4] };

    fn runs(tools_list: Step) -> Self {
        Self { state: State::Runs, reason: None, steps: Stage::ToolsList.steps_ending_in(tools_list) }
    }

    fn failed(stage: Stage, reason: Option<Reason>) -> Self {
        Self { state: stage.failure(), reason, steps: stage.steps_ending_in(Step::Failed) }
    }

    /// The stage did not pass, and that may not be the package's fault.
    fn excused(stage: Stage, excuse: PackageReason) -> Self {
        Self {
            state: excuse.state(),
            reason: Some(KindReason::Own(excuse)),
            steps: stage.steps_ending_in(Step::NotJudged),
        }
    }
}

/// Drives the conversation from the recorded lines. It fails if they, or the load, are not what this method sends.
pub(super) fn replay(launch: &Launch, tool_version: &str, method: &'static Method) -> Result<Finding, Skip> {
    let mut machine = Piped::new(method).map_err(|_| Skip::NotObserved)?;
    let mut lines = launch.conversation.iter();
    let mut step = machine.start();
    while let protocol::Step::Need(Need::Send(request)) = &step {
        let line = lines.next().ok_or(Skip::NotObserved)?;
        if request.request(tool_version).body.as_ref() != Some(&line.sent) {
            return Err(Skip::NotObserved);
        }
        step = machine.advance(Input::Stream(&line.received));
    }
    let protocol::Step::Done(Conclusion::Measured(finding)) = step else { return Err(Skip::NotObserved) };
    if lines.next().is_some() || !has_its_load(launch, &finding) {
        return Err(Skip::NotObserved);
    }
    Ok(*finding)
}

fn has_its_load(launch: &Launch, finding: &Finding) -> bool {
    let Some(load) = &launch.load else { return true };
    let expected: Vec<_> = load::batches(finding).into_iter().flatten().map(|(_, line)| line).collect();
    expected.starts_with(&load.sent) && load.answered as usize <= load.sent.len()
}

/// The cap of the sandbox that ended the trial, if one did.
fn capped(trial: &Trial) -> Option<PackageReason> {
    match trial.cap {
        Some(Cap::Memory) => Some(PackageReason::MemoryCap),
        Some(Cap::Processes) => Some(PackageReason::ProcessCap),
        Some(Cap::Disk) => Some(PackageReason::DiskCap),
        Some(Cap::InstallTime) => Some(PackageReason::InstallTimeCap),
        Some(Cap::Sandbox) => Some(PackageReason::SandboxEnded),
        None if trial.launch.as_ref().is_some_and(wrote_too_much) => Some(PackageReason::OutputCap),
        None => None,
    }
}

fn wrote_too_much(launch: &Launch) -> bool {
    launch.has_flooded
        || launch.conversation.iter().any(|line| line.received.ending == Ending::TooLarge)
        || launch.load.as_ref().is_some_and(|load| load.ending == Ending::TooLarge)
}

pub(super) fn judge(trial: &Trial, finding: Option<&Finding>, declared: &Declared) -> Judged {
    let Some(installed) = trial.install.as_ref().and_then(|install| install.installed.as_ref()) else {
        let reason = capped(trial).unwrap_or_else(|| causes::of_install(trial));
        if reason.state() == State::InstallFailed {
            return Judged::failed(Stage::Install, Some(KindReason::Own(reason)));
        }
        return Judged::excused(Stage::Install, reason);
    };
    let (Some(launch), Some(finding)) = (&trial.launch, finding) else {
        let excuse = capped(trial).or(Start::of(installed, &trial.order).err());
        return Judged::excused(Stage::Start, excuse.unwrap_or(PackageReason::SandboxEnded));
    };
    let list_status = finding.tools.as_ref().map(|list| list.status);
    let stage = match list_status {
        Some(ListStatus::Ok) => return Judged::runs(Step::Passed),
        Some(ListStatus::NoTools) => return Judged::runs(Step::NotReached),
        Some(ListStatus::Error) if !declares_tools(launch) => return Judged::runs(Step::NotReached),
        Some(_) => Stage::ToolsList,
        None if launch.conversation.iter().any(|line| line.received.body.size() > 0) => Stage::Handshake,
        None => Stage::Start,
    };
    let excuse = capped(trial).or_else(|| excuse_in_answers(finding)).or_else(|| causes::excuse(trial, declared));
    if let Some(excuse) = excuse {
        return Judged::excused(stage, excuse);
    }
    let reason = match launch.conversation.last().map(|line| line.received.ending) {
        Some(Ending::ConnectionLost) => Some(KindReason::Own(PackageReason::Exited)),
        Some(Ending::ReadTimeout) => Some(KindReason::Own(PackageReason::NoAnswer)),
        _ => finding.reason.map(KindReason::Request),
    };
    Judged::failed(stage, reason)
}

fn excuse_in_answers(finding: &Finding) -> Option<PackageReason> {
    match finding.tools.as_ref().map(|list| list.status) {
        Some(ListStatus::TooLarge | ListStatus::PageLimit) => Some(PackageReason::OutputCap),
        Some(ListStatus::AuthRequired) => Some(PackageReason::CredentialMissed),
        _ if finding.state() == row::State::AuthRequired => Some(PackageReason::CredentialMissed),
        _ => None,
    }
}

/// A server of only prompts or resources rightly refuses to list tools.
fn declares_tools(launch: &Launch) -> bool {
    let has_capability =
        |answer: Json<'_>| ["result", "capabilities", "tools"].into_iter().try_fold(answer, Json::get).is_some();
    launch.conversation.iter().any(|line| Json::parse(&line.received.body.text()).is_ok_and(has_capability))
}

/// The time of the requests before `tools/list`. `None` if no conversation was opened.
pub(super) fn start_ms(launch: &Launch, finding: &Finding) -> Option<u32> {
    finding.tools.as_ref()?;
    let opening = launch.conversation.iter().take_while(|line| !line.sent.contains(r#""method":"tools/list""#));
    Some(opening.map(|line| line.received.ms).fold(0, u32::saturating_add))
}

pub(super) fn load(trial: &Trial, tools: &[Tool]) -> Step {
    let Some(launch) = &trial.launch else { return Step::NotReached };
    let Some(load) = &launch.load else { return Step::NotJudged };
    if load.answered == load::REQUESTS {
        return Step::Passed;
    }
    // A tool that hangs or crashes may only be missing its network.
    let may_want_network = load.ending == Ending::ReadTimeout || causes::misses_network(&launch.stderr);
    if capped(trial).is_some() || (load::callable(tools).is_some() && may_want_network) {
        return Step::NotJudged;
    }
    Step::Failed
}
