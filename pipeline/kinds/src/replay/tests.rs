//! Replay against a conversation that was driven as the prober drives it.

use std::sync::Arc;

use census_model::{
    Digest, Method, Timestamp,
    evidence::{
        Attempt, Cause, Ending, Exchange, Invocation, Limits, Lookup, Observation, Received, Resolution, RobotsKey,
        RobotsRead,
    },
    plan::{Planned, RankedBy},
    row::{ListStatus, State},
};
use census_protocol::{AccessPolicy, Awaited, Input, Machine, Need, RobotsFetch, Step};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::{AnyKind, Rules, remote::Remote};

const BODIES: [&[u8]; 9] = [
    br#"{"jsonrpc":"2.0","id":ID,"result":{"supportedVersions":[]}}"#,
    br#"{"jsonrpc":"2.0","id":ID,"result":{"protocolVersion":"2025-03-26"}}"#,
    br#"{"jsonrpc":"2.0","id":ID,"result":{"tools":[{"name":"\ud83d"}],"nextCursor":"\udc00ID"}}"#,
    b"data: {\"jsonrpc\":\"2.0\",\"id\":ID,\"result\":{\"tools\":[{\"name\":\"\xff\"}]}}\n\n",
    br#"{"jsonrpc":"2.0","id":ID,"error":{"code":-32022,"data":{"supported":["2024-11-05"]}}}"#,
    b"event: endpoint\ndata: /post?s=MASKED-1\n\n",
    b"User-agent: *\nDisallow: /post",
    b"\0\x01<html>",
    b"",
];

/// A status, a body and an ending.
type Answer = (u16, &'static [u8], Ending);

fn answers() -> impl Strategy<Value = Vec<Answer>> {
    let status = prop_oneof![6 => Just(200), 2 => prop::sample::select(vec![202, 307, 401, 404, 429, 503])];
    let ending = prop_oneof![9 => Just(Ending::Complete), 1 => prop::sample::select(Ending::ALL)];
    prop::collection::vec((status, prop::sample::select(&BODIES[..]), ending), 1..12)
}

struct Live<'a, I> {
    policy: &'a AccessPolicy,
    answers: I,
    reads: Vec<Arc<RobotsRead>>,
}

impl<I: Iterator<Item = Answer>> Live<'_, I> {
    fn receive(&mut self, awaited: Awaited) -> (u16, Received) {
        let (status, body, ending) = self.answers.next().unwrap();
        let id = awaited.answer_id().unwrap_or_default();
        let body = match body.windows(2).position(|pair| pair == b"ID") {
            Some(at) => [&body[..at], id.to_string().as_bytes(), &body[at + 2..]].concat(),
            None => body.to_vec(),
        };
        (
            status,
            Received {
                started: Timestamp::EPOCH,
                ms: 3,
                body: body.into(),
                ending,
                unlabelled_gzip: false,
                detail: None,
            },
        )
    }

    fn drive<T>(&mut self, machine: &mut dyn Machine<Outcome = T>) -> (T, Vec<Observation>) {
        let mut step = machine.start();
        let mut seen = Vec::new();
        loop {
            seen.push(match step {
                Step::Done(outcome) => return (outcome, seen),
                Step::Need(Need::Lookup(url)) => {
                    let host = url.host_str().unwrap().to_owned();
                    let addresses = vec![[1, 1, 1, 1].into()];
                    Observation::Lookup(Lookup { host, at: Timestamp::EPOCH, resolution: Resolution::Found, addresses })
                }
                Step::Need(Need::Try(_)) => unreachable!(),
                Step::Need(Need::Listen(awaited)) => Observation::Stream(self.receive(awaited).1),
                Step::Need(Need::Send(ask)) => {
                    let (status, received) = self.receive(ask.awaited());
                    let headers = [("location", "//b.test/moved"), ("mcp-session-id", "MASKED-2")]
                        .map(|(a, b)| (a.into(), b.into()))
                        .into();
                    Observation::Exchange(Box::new(Exchange {
                        request: ask.request("0"),
                        sent_twice: false,
                        peer: None,
                        status: Some(status),
                        headers,
                        received,
                    }))
                }
                Step::Need(Need::Robots(url)) => {
                    let (robots, observations) = self.drive(&mut RobotsFetch::new(&url, self.policy));
                    let key = RobotsKey {
                        origin: url.origin().ascii_serialization(),
                        read_at: Timestamp::from_millis(self.reads.len() as i64),
                    };
                    self.reads.push(Arc::new(RobotsRead { key: key.clone(), invocation: "s".into(), observations }));
                    seen.push(Observation::Robots(key));
                    step = machine.advance(Input::Robots(&robots));
                    continue;
                }
            });
            step = machine.advance(Input::of(&seen[seen.len() - 1]).unwrap());
        }
    }
}

fn invocations() -> Invocations {
    let mut invocations = Invocations::new(Rules { kind: AnyKind::default(), method: Method::V1 });
    invocations.add(invocation()).unwrap();
    invocations
}

fn stored<T: serde::Serialize + serde::de::DeserializeOwned>(event: &T) -> T {
    serde_json::from_slice(&serde_json::to_vec(event).unwrap()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn replay_equals_live_and_needs_every_observation(listed_as_sse: bool, answers in answers()) {
        assert_replay_equals_live(listed_as_sse, answers);
    }
}

fn planned(listed_as_sse: bool) -> Planned {
    Planned {
        rank: 1,
        ranked_by: RankedBy::SeededHash,
        endpoint: "http://a.test/mcp".to_owned(),
        host: "a.test".to_owned(),
        operator: "a.test".to_owned(),
        had_query: false,
        listed_as_sse,
        reach: None,
        cohort: None,
        subject: None,
    }
}

/// One attempt as the prober makes it: its evidence, and what the live machine came to.
struct Probed {
    attempt: Attempt,
    reads: Vec<Arc<RobotsRead>>,
    live: Graded,
}

impl Probed {
    fn replay(&self, planned: &Planned, invocations: &Invocations) -> Result<Graded, ReplayError> {
        let mut replayer = Replayer::new(invocations);
        for read in &self.reads {
            replayer.learn(stored(read));
        }
        replayer.grade(planned, &stored(&self.attempt))
    }
}

fn probe(planned: &Planned, answers: Vec<Answer>) -> Probed {
    let invocations = invocations();
    let (invocation, policy) = invocations.get("s").unwrap();
    let job = Job { planned, invocation, policy };
    let mut live = Live { policy, answers: answers.into_iter().cycle(), reads: Vec::new() };
    let (ended, observations) = live.drive(&mut *AnyKind::default().conversation(job).unwrap());
    let window = Window { started: Timestamp::EPOCH, finished: Timestamp::EPOCH };
    let live_outcome = match ended.result {
        Ok(observed) => Outcome::Measured(observed.row(job, window)),
        Err(skip) => Outcome::skipped(planned, skip),
    };
    let attempt = Attempt {
        rank: 1,
        endpoint: planned.endpoint.clone(),
        invocation: "s".into(),
        cause: Cause::Planned,
        started: window.started,
        finished: window.finished,
        observations,
        set_aside: None,
    };
    Probed {
        attempt,
        reads: live.reads,
        live: Graded { outcome: live_outcome, second_try: ended.second_try, stops_host: ended.stops_host, quota: None },
    }
}

fn assert_replay_equals_live(listed_as_sse: bool, answers: Vec<Answer>) {
    let planned = planned(listed_as_sse);
    let mut probed = probe(&planned, answers);
    let replayed = probed.replay(&planned, &invocations()).unwrap();
    assert_eq!(replayed.second_try, probed.live.second_try);
    assert_eq!(replayed.outcome, probed.live.outcome);

    probed.attempt.observations.pop();
    assert!(probed.replay(&planned, &invocations()).is_err());
}

#[test]
fn a_regrade_goes_as_far_as_the_evidence_and_leaves_what_was_never_asked_null() {
    let discovery: &[u8] = br#"{"jsonrpc":"2.0","id":ID,"result":{"supportedVersions":["2026-07-28"]}}"#;
    let tools: &[u8] = br#"{"jsonrpc":"2.0","id":ID,"result":{"tools":[{"name":"a"}]}}"#;
    let planned = planned(false);
    let answers =
        vec![(404, &b""[..], Ending::Complete), (200, discovery, Ending::Complete), (200, tools, Ending::Complete)];
    let mut probed = probe(&planned, answers);
    assert_eq!(probed.live.outcome.fields::<Remote>().unwrap().n_tools, Some(1));

    // As if the method that gathered it had never asked for tools.
    let is_tool_list = |observation: &Observation| matches!(observation, Observation::Exchange(exchange) if exchange.received.body.text().contains("tools"));
    probed.attempt.observations.retain(|observation| !is_tool_list(observation));
    let regraded = probed.replay(&planned, &invocations().under(&OTHER_METHOD)).unwrap();
    let row = regraded.outcome.fields::<Remote>().unwrap();
    assert_eq!(
        (row.state, row.tools_list_status, row.n_tools),
        (State::Responded, Some(ListStatus::NotObserved), None)
    );
}

static OTHER_METHOD: Method = Method { version: u32::MAX, ..*Method::V1 };

#[test]
fn an_invocation_under_another_method_is_refused() {
    let error = invocations().add(Invocation { method_version: 2, ..invocation() }).unwrap_err();
    assert_eq!(error.to_string(), "an invocation asked under method 2, in a run of method 1");
}

pub(crate) fn invocation() -> Invocation {
    Invocation {
        services: Default::default(),
        sandbox: None,
        conformance: false,
        inventory: false,
        id: "s".into(),
        started: Timestamp::EPOCH,
        plan_sha256: Digest::of(""),
        tool_version: "0".into(),
        method_version: 1,
        user_agent: String::new(),
        limits: Limits {
            host_interval_ms: 1,
            connect_timeout_ms: 1,
            read_timeout_ms: 1,
            concurrency: 1,
            budget_ms: None,
        },
        allowed_networks: Vec::new(),
        extra_roots: Vec::new(),
        exclusions: Vec::new(),
        opt_outs: Vec::new(),
        lists_own_opt_outs: false,
        shard: None,
        redo: Vec::new(),
    }
}
