//! Replay against a conversation that was driven as the prober drives it.

use std::sync::Arc;

use census_model::{
    Digest, Method, Timestamp,
    evidence::{
        Attempt, Cause, Ending, Exchange, Invocation, Limits, Lookup, Observation, Received, Resolution, RobotsKey,
        RobotsRead,
    },
    plan::{Planned, RankedBy},
};
use census_protocol::{AccessPolicy, Awaited, Input, Machine, Need, RobotsFetch, Step, Visit};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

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
        let id = if let Awaited::Answer(id) = awaited { id } else { 0 };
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

    fn drive<M: Machine>(&mut self, mut machine: M) -> (M::Outcome, Vec<Observation>) {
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
                    let (robots, observations) = self.drive(RobotsFetch::new(&url, self.policy));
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
    let mut invocations = Invocations::new(Method::V1);
    invocations.add(invocation());
    invocations
}

fn stored<T: serde::Serialize + serde::de::DeserializeOwned>(event: &T) -> T {
    serde_json::from_slice(&serde_json::to_vec(event).unwrap()).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(7), ..ProptestConfig::default() })]

    #[test]
    fn replay_equals_live_and_needs_every_observation(listed_as_sse: bool, answers in answers()) {
let endpoint = "http://a.test/mcp".to_owned();
let host = "a.test".to_owned();
let at = Timestamp::EPOCH;
        let planned = Planned { rank: 1, reach: None, cohort: None, subject: None, ranked_by: RankedBy::SeededHash, endpoint: endpoint.clone(),
                                operator: host.clone(), host, had_query: false, listed_as_sse };
let policy = AccessPolicy::new(Method::V1);
let invocations = invocations();
        let mut live = Live { policy: &policy, answers: answers.into_iter().cycle(), reads: Vec::new() };
        let (verdict, observations) = live.drive(Visit::new(&planned, &policy).unwrap());
        let mut attempt = Attempt { rank: 1, endpoint, invocation: "s".into(), cause: Cause::Planned,
                                    started: at, finished: at, observations, set_aside: None };

        let mut replayer = Replayer::new(&invocations, Fidelity::Exact);
        live.reads.iter().for_each(|read| replayer.learn(stored(read)));
        let replayed = replayer.grade(&planned, &stored(&attempt)).unwrap();
        prop_assert_eq!(replayed.second_try, verdict.second_try);
        prop_assert_eq!(replayed.outcome, grade::outcome(&planned, &attempt, verdict.conclusion, None));
        attempt.observations.pop();
        prop_assert!(replayer.grade(&planned, &attempt).is_err());
    }
}

pub(crate) fn invocation() -> Invocation {
    Invocation {
        services: Default::default(),
        sandbox: None,
        conformance: false,
        id: "s".into(),
        started: Timestamp::EPOCH,
        plan_sha256: Digest::of(""),
        tool_version: "0".into(),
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
        shard: None,
        redo: Vec::new(),
    }
}
