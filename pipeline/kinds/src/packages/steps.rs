//! From a trial to the outcome of each step.

use census_model::{
    Method,
    evidence::{Cap, Ending, Launch, Trial},
    json::Json,
    row::{ListStatus, Reason, Skip, State},
    sibling::{Declared, package::Step},
};
use census_protocol::{self as protocol, Conclusion, Finding, Input, Machine as _, Need, Piped};
use census_toolset::Tool;

use super::{causes, executable, load};

pub(super) struct Judged {
    pub state: State,
    pub reason: Option<Reason>,
    /// Install, start, handshake and tools/list.
    pub steps: [Step; 4],
}

const FAILURES: [State; 4] = [State::InstallFailed, State::StartFailed, State::HandshakeFailed, State::ToolsFailed];

impl Judged {
    pub const NOT_RUN: Self = Self { state: State::NotRun, reason: None, steps: [Step::NotReached; 4] };

    /// `excuse` is why the step may not be the package's failure.
    fn stopped_at(step: usize, excuse: Option<Reason>, reason: Option<Reason>) -> Self {
        let mut steps = [Step::NotReached; 4];
        steps[..step].fill(Step::Passed);
        steps[step] = if excuse.is_some() { Step::NotJudged } else { Step::Failed };
        Self { state: excuse.map_or(FAILURES[step], Reason::state), reason: excuse.or(reason), steps }
    }
}

/// Drives the conversation from the recorded lines. It fails if they, or the load, are not what this method sends.
pub(super) fn replay(launch: &Launch, tool_version: &str, method: &'static Method) -> Result<Finding, Skip> {
    let mut machine = Piped::new(method).map_err(|_| Skip::NotObserved)?;
    let mut lines = launch.conversation.iter();
    let mut step = machine.start();
    while let protocol::Step::Need(Need::Send(ask)) = &step {
        let line = lines.next().filter(|line| ask.request(tool_version).body.as_ref() == Some(&line.sent));
        step = machine.advance(Input::Stream(&line.ok_or(Skip::NotObserved)?.received));
    }
    let (protocol::Step::Done(Conclusion::Measured(finding)), None) = (step, lines.next()) else {
        return Err(Skip::NotObserved);
    };
    let expected: Vec<_> = load::batches(&finding).into_iter().flatten().map(|(_, line)| line).collect();
    let is_its_load =
        launch.load.as_ref().is_none_or(|it| expected.starts_with(&it.sent) && it.answered as usize <= it.sent.len());
    is_its_load.then_some(finding).ok_or(Skip::NotObserved)
}

fn capped(trial: &Trial) -> Option<Reason> {
    let has_flooded = |launch: &Launch| {
        let endings = launch.conversation.iter().map(|line| line.received.ending);
        launch.has_flooded || endings.chain(launch.load.as_ref().map(|it| it.ending)).any(|it| it == Ending::TooLarge)
    };
    let reason = trial.cap.map(|cap| match cap {
        Cap::Memory => Reason::MemoryCap,
        Cap::Processes => Reason::ProcessCap,
        Cap::Disk => Reason::DiskCap,
        Cap::InstallTime => Reason::InstallTimeCap,
        Cap::Sandbox => Reason::SandboxEnded,
    });
    reason.or(trial.launch.as_ref().is_some_and(has_flooded).then_some(Reason::OutputCap))
}

pub(super) fn judge(trial: &Trial, finding: Option<&Finding>, declared: &Declared) -> Judged {
    let Some(installed) = trial.install.as_ref().and_then(|install| install.installed.as_ref()) else {
        let reason = capped(trial).unwrap_or_else(|| causes::of_install(trial));
        return Judged::stopped_at(0, Some(reason).filter(|it| it.state() != State::InstallFailed), Some(reason));
    };
    let Some((launch, finding)) = trial.launch.as_ref().zip(finding) else {
        let excuse = capped(trial).or(executable(installed, &trial.order.name).err());
        return Judged::stopped_at(1, excuse.or(Some(Reason::SandboxEnded)), None);
    };
    let list = finding.tools.as_ref().map(|list| list.status);
    if list == Some(ListStatus::Ok) || (list == Some(ListStatus::Error) && !declares_tools(launch)) {
        let listed = if list == Some(ListStatus::Ok) { Step::Passed } else { Step::NotReached };
        return Judged { state: State::Runs, reason: None, steps: [Step::Passed, Step::Passed, Step::Passed, listed] };
    }
    let is_refused = finding.state() == State::AuthRequired || list == Some(ListStatus::AuthRequired);
    let is_cut = matches!(list, Some(ListStatus::TooLarge | ListStatus::PageLimit));
    let excuse = capped(trial)
        .or(is_cut.then_some(Reason::OutputCap))
        .or(is_refused.then_some(Reason::CredentialMissed))
        .or_else(|| causes::excuse(trial, declared));
    let ending = launch.conversation.last().map(|line| line.received.ending);
    let silence = match ending {
        Some(Ending::ConnectionLost) => Some(Reason::Exited),
        Some(Ending::ReadTimeout) => Some(Reason::NoAnswer),
        _ => None,
    };
    let has_answered = launch.conversation.iter().any(|line| line.received.body.size() > 0);
    let step = if list.is_some() { 3 } else { 1 + usize::from(has_answered) };
    Judged::stopped_at(step, excuse, silence.or(finding.reason))
}

/// A server of only prompts or resources rightly refuses to list tools.
fn declares_tools(launch: &Launch) -> bool {
    launch.conversation.iter().any(|line| {
        let text = line.received.body.text();
        Json::parse(&text)
            .is_ok_and(|it| ["result", "capabilities", "tools"].into_iter().try_fold(it, Json::get).is_some())
    })
}

pub(super) fn start_ms(launch: &Launch, finding: &Finding) -> Option<u32> {
    let is_opening = |sent: &str| !sent.contains(r#""method":"tools/list""#);
    let opening = launch.conversation.iter().take_while(|line| is_opening(&line.sent));
    finding.tools.as_ref().map(|_| opening.fold(0_u32, |ms, line| ms.saturating_add(line.received.ms)))
}

pub(super) fn passes_if(holds: Option<bool>) -> Step {
    holds.map_or(Step::NotReached, |holds| if holds { Step::Passed } else { Step::Failed })
}

/// A tool that hangs or crashes may only be missing its network.
pub(super) fn load(trial: &Trial, tools: Option<&[Tool]>) -> Step {
    let Some((launch, tools)) = trial.launch.as_ref().zip(tools) else { return Step::NotReached };
    let may_want_network = |ending| ending == Ending::ReadTimeout || causes::misses_network(&launch.stderr);
    match &launch.load {
        Some(load) if load.answered == load::REQUESTS => Step::Passed,
        Some(load)
            if capped(trial).is_none() && !(load::callable(tools).is_some() && may_want_network(load.ending)) =>
        {
            Step::Failed
        }
        _ => Step::NotJudged,
    }
}
