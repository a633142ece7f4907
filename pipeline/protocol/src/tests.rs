//! The visit against scripted answers. The lab's corpus tests the same rules over real sockets.

use std::time::Duration;

use census_model::{
    Method, Timestamp,
    evidence::{Ending, Exchange, Lookup, Received, Resolution},
    row::{ListStatus, Reason, Skip, Transport},
};
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

mod turned_away;

type StaticHeaders = &'static [(&'static str, &'static str)];

#[derive(Debug, Clone, Copy)]
struct Answer {
    status: Option<u16>,
    headers: StaticHeaders,
    /// `ID` stands for the request's id.
    body: &'static str,
    ending: Ending,
}

const fn headed(status: u16, headers: StaticHeaders) -> Answer {
    Answer { status: Some(status), headers, body: "", ending: Ending::Complete }
}

const fn text(body: &'static str) -> Answer {
    Answer { body, ..headed(200, &[]) }
}

const fn json(status: u16, body: &'static str) -> Answer {
    Answer { body, ..headed(status, &[("content-type", "application/json")]) }
}

const fn stream(body: &'static str) -> Answer {
    Answer { body, ending: Ending::Enough, ..headed(200, &[("content-type", "text/event-stream")]) }
}

const fn failure(ending: Ending) -> Answer {
    Answer { status: None, headers: &[], body: "", ending }
}

const DISCOVERED: Answer = json(200, r#"{"jsonrpc":"2.0","id":ID,"result":{"supportedVersions":["2026-07-28"]}}"#);
const GREETING: &str = r#"{"jsonrpc":"2.0","id":ID,"result":{"protocolVersion":"2025-06-18"}}"#;
const SESSION: Answer = Answer { body: GREETING, ..headed(200, &[("mcp-session-id", "MASKED-1")]) };
const TOOLS: Answer = json(200, r#"{"jsonrpc":"2.0","id":ID,"result":{"tools":[{"name":"a"},{"name":"a"}]}}"#);
const ENDPOINT: Answer = stream("event: endpoint\ndata: /messages?s=MASKED-1\n\n");
const SILENCE: Answer = failure(Ending::ReadTimeout);
const NOT_FOUND: Answer = headed(404, &[]);

const PING: Answer = stream("data: {\"jsonrpc\":\"2.0\",\"id\":\"p\",\"method\":\"ping\"}\n\n");
const CUT: Answer = Answer { ending: Ending::Complete, ..stream("id: 1\nretry: 5\ndata:\n\n") };

const ANSWERS: [Answer; 28] = [
    PING,
    CUT,
    json(200, r#"{"jsonrpc":"2.0","id":ID,"result":{"supportedVersions":["2025-06-18"]}}"#),
    json(400, r#"{"jsonrpc":"2.0","id":ID,"error":{"code":-32020}}"#),
    DISCOVERED,
    SESSION,
    TOOLS,
    ENDPOINT,
    SILENCE,
    NOT_FOUND,
    json(200, r#"{"jsonrpc":"2.0","id":ID,"result":{"tools":[{"name":"tID"}],"nextCursor":"ID"}}"#),
    json(200, r#"{"jsonrpc":"2.0","id":ID,"result":{"tools":[],"nextCursor":""}}"#),
    json(400, r#"{"jsonrpc":"2.0","id":ID,"error":{"code":-32022,"data":{"supported":["2026-07-28","2024-11-05"]}}}"#),
    json(405, r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"no"}}"#),
    json(200, r#"[{"id":"ID","result":null,"jsonrpc":"2.0"}]"#),
    json(200, "{\"cut\":"),
    stream("data: {\"jsonrpc\":\"2.0\",\"id\":ID,\"result\":{\"protocolVersion\":\"\\u0000\"}}\n\n"),
    stream("event: endpoint\ndata: http://[\n\n"),
    headed(202, &[]),
    headed(401, &[]),
    headed(429, &[("retry-after", "1")]),
    headed(503, &[]),
    headed(503, &[("retry-after", "1e999")]),
    headed(307, &[("location", "/elsewhere")]),
    headed(308, &[("location", "http://other.test/mcp")]),
    headed(302, &[("location", "mailto:x")]),
    failure(Ending::ConnectionRefused),
    Answer { ending: Ending::TooLarge, ..text("{") },
];

fn received(Answer { body, ending, .. }: Answer, awaited: Awaited) -> Received {
    let id = awaited.answer_id().unwrap_or_default();
    let body = body.replace("ID", &id.to_string()).into_bytes().into();
    Received { started: Timestamp::EPOCH, ms: 1, body, ending, unlabelled_gzip: false, detail: None }
}

fn exchange(request: &ProbeRequest, answer: Answer) -> Exchange {
    let headers = answer.headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    Exchange {
        request: request.request("0"),
        sent_twice: false,
        peer: None,
        status: answer.status,
        headers,
        received: received(answer, request.awaited()),
    }
}

fn robots(rules: Answer) -> Robots {
    let policy = AccessPolicy::new(Method::V1);
    let url = "http://a.test/".parse().unwrap();
    let Step::Done(robots) =
        RobotsFetch::new(&url, &policy).advance(Input::Exchange(&exchange(&ProbeRequest::robots(&url), rules)))
    else {
        panic!("robots.txt was asked for twice")
    };
    robots
}

fn endpoint() -> url::Url {
    "http://a.test/mcp".parse().unwrap()
}

/// The verdict, and every request that was sent.
fn visit(
    listed_as_sse: bool,
    rules: Answer,
    answers: impl IntoIterator<Item = Answer>,
) -> (Verdict, Vec<ProbeRequest>) {
    let policy = AccessPolicy::new(Method::V1);
    drive(Visit::of(endpoint(), listed_as_sse, &policy), rules, answers)
}

fn drive<M: Machine>(
    mut machine: M,
    rules: Answer,
    answers: impl IntoIterator<Item = Answer>,
) -> (M::Outcome, Vec<ProbeRequest>) {
    let mut answers = answers.into_iter();
    let mut sent = Vec::new();
    let addresses = vec![[1, 1, 1, 1].into()];
    let lookup = Lookup { host: String::new(), at: Timestamp::EPOCH, resolution: Resolution::Found, addresses };
    let mut step = machine.start();
    for _ in 0..5000 {
        step = match step {
            Step::Done(verdict) => return (verdict, sent),
            Step::Need(Need::Lookup(_)) => machine.advance(Input::Lookup(&lookup)),
            Step::Need(Need::Robots(_)) => machine.advance(Input::Robots(&robots(rules))),
            Step::Need(Need::Try(_)) => unreachable!(),
            Step::Need(Need::Listen(awaited)) => {
                machine.advance(Input::Stream(&received(answers.next().unwrap(), awaited)))
            }
            Step::Need(Need::Send(request)) => {
                sent.push(request.clone());
                machine.advance(Input::Exchange(&exchange(&request, answers.next().unwrap())))
            }
        };
    }
    panic!("the visit did not end")
}

fn finding(verdict: Verdict) -> Finding {
    let Conclusion::Measured(finding) = verdict.conclusion else { panic!("{verdict:?}") };
    *finding
}

#[test]
fn a_name_twice_on_one_page_is_two_tools() {
    let list = finding(visit(false, NOT_FOUND, [DISCOVERED, TOOLS]).0).tools.unwrap();
    assert_eq!((list.status, list.tools.unwrap().len()), (ListStatus::Ok, 2));
}

#[test]
fn a_session_never_follows_a_redirect_to_another_origin() {
    let moved = headed(308, &[("location", "http://other.test/mcp")]);
    let (_, sent) = visit(false, NOT_FOUND, [NOT_FOUND, SESSION, headed(202, &[]), moved, TOOLS]);
    let sessions: Vec<_> =
        sent.iter().map(|request| request.request("0").headers.contains_key("mcp-session-id")).collect();
    assert_eq!(sessions, [false, false, true, true, false]);
}

#[test]
fn a_refusal_on_the_stream_outranks_a_post_that_went_nowhere() {
    let by_fallback = visit(false, NOT_FOUND, [NOT_FOUND, NOT_FOUND, headed(401, &[])]).0;
    let by_listing = visit(true, NOT_FOUND, [headed(401, &[]), NOT_FOUND, NOT_FOUND]).0;
    assert_eq!([by_fallback, by_listing].map(|verdict| finding(verdict).reason), [Some(Reason::Unauthorized); 2]);
}

#[test]
fn robots_rules_cover_the_url_of_an_endpoint_event() {
    let rules = text("User-agent: mcp-census/0.1\nDisallow: /messages");
    let (verdict, sent) = visit(true, rules, [ENDPOINT]);
    let found = finding(verdict);
    assert_eq!((found.reason, found.transport, sent.len()), (Some(Reason::PostUrlRefused), Some(Transport::Sse), 1));
}

#[test]
fn second_tries_go_to_what_may_pass() {
    let second_try = |answers: &[Answer]| visit(false, NOT_FOUND, answers.iter().copied()).0.second_try;
    let limited =
        headed(429, &[("retry-after", "Thu, 01 Jan 1970 00:00:30 GMT"), ("date", "Thu, 01 Jan 1970 00:00:10 GMT")]);
    assert_eq!(second_try(&[SILENCE, SILENCE]), Some(Duration::ZERO));
    assert_eq!(second_try(&[DISCOVERED, SILENCE]), Some(Duration::ZERO));
    assert_eq!(second_try(&[limited, limited]), Some(Duration::from_secs(20)));
    assert_eq!(second_try(&[headed(429, &[("retry-after", "61")])]), None);
    assert_eq!(second_try(&[SILENCE, headed(401, &[])]), None);
    assert_eq!(second_try(&[SILENCE, json(200, GREETING), headed(202, &[]), TOOLS]), None);
}

#[test]
fn a_failing_robots_file_is_no_verdict_on_the_server() {
    let (verdict, sent) = visit(false, headed(500, &[]), []);
    assert_eq!((verdict.conclusion, sent.len()), (Conclusion::Skipped(Skip::RobotsUnavailable), 0));
}

#[test]
fn robots_rules_are_read_as_the_rfc_says() {
    let permits = |rules| robots(text(rules)).permits(&"http://a.test/mcp".parse().unwrap()).is_ok();
    assert!(!permits("User-agent: *\nDisallow: /%6Dcp"));
    assert!(permits("Disallow: /\n") && permits("User-agent: *\nDisallow: /%2fmcp"));
    assert!(
        robots(Answer { ending: Ending::ReadTimeout, ..headed(200, &[("content-type", "text/html")]) }).is_settled()
    );
}

#[test]
fn any_refusal_of_an_empty_cursor_completes_the_list() {
    let page = json(200, r#"{"jsonrpc":"2.0","id":ID,"result":{"tools":[{"name":"a"}],"nextCursor":""}}"#);
    for refusal in
        [headed(500, &[]), json(200, r#"{"jsonrpc":"2.0","id":ID,"error":{"code":-32602,"message":"Invalid token"}}"#)]
    {
        assert_eq!(
            finding(visit(false, NOT_FOUND, [DISCOVERED, page, refusal]).0).tools.unwrap().status,
            ListStatus::Ok
        );
    }
}

#[test]
fn an_error_asks_for_a_credential_only_if_it_is_ours_that_is_wanted() {
    let held_open =
        "data: {\"jsonrpc\":\"2.0\",\"id\":null,\"error\":{\"code\":-32000,\"message\":\"Missing API key\"}}\n\n";
    for (answer, reason) in [
        (json(200, r#"{"errors":[{"message":"API key required"}]}"#), Reason::CredentialRequested),
        (Answer { ending: Ending::ReadTimeout, ..text(held_open) }, Reason::CredentialRequested),
        (
            json(
                200,
                r#"{"jsonrpc":"2.0","id":ID,"error":{"code":-32603,"message":"database authentication failed"}}"#,
            ),
            Reason::RpcError,
        ),
    ] {
        assert_eq!(finding(visit(false, NOT_FOUND, [NOT_FOUND, answer]).0).reason, Some(reason));
    }
}

/// The ids are in the evidence of every release that was audited under the first method.
#[test]
fn the_audits_ids_are_those_of_the_first_method() {
    let ids = |answers: &[Answer]| {
        let policy = AccessPolicy::new(Method::V1);
        let audit = conformance::Audit::after(Visit::of(endpoint(), false, &policy));
        let (_, sent) = drive(audit, NOT_FOUND, answers.iter().copied().chain(std::iter::repeat(NOT_FOUND)));
        let awaited = sent.iter().filter_map(|request| match request.awaited() {
            Awaited::Answer(id) => Some(id),
            _ => None,
        });
        awaited.collect::<Vec<_>>()
    };
    assert_eq!(ids(&[DISCOVERED, TOOLS]), [1, 2, 100, 101, 102, 103, 104, 105, 106, 107]);
    // With a session come a notification, an unknown method, a GET and a DELETE.
    assert_eq!(ids(&[DISCOVERED, TOOLS, SESSION]), [1, 2, 100, 102, 105, 106, 107, 108, 109, 110, 111]);
}

#[test]
fn all_the_requests_of_a_visit_share_one_limit_of_redirects() {
    let moved = headed(307, &[("location", "/elsewhere")]);
    let (verdict, sent) = visit(false, NOT_FOUND, [moved, moved, NOT_FOUND, moved, moved]);
    assert_eq!((finding(verdict).reason, sent.len()), (Some(Reason::TooManyRedirects), 5));
}

#[test]
fn a_document_is_followed_within_its_host_and_no_further() {
    let fetch = |redirect| {
        let policy = AccessPolicy::new(Method::V1);
        let machine = document::DocumentFetch::new(endpoint(), Wanted::Published, &policy);
        drive(machine, NOT_FOUND, [redirect, json(200, "{}")]).0.document.content.map(|(text, _)| text)
    };
    assert_eq!(fetch(headed(303, &[("location", "http://a.test:81/card")])), Ok("{}".to_owned()));
    assert_eq!(
        fetch(headed(303, &[("location", "http://other.test/card")])),
        Err(Miss::Failed(Reason::RedirectRefused))
    );
}

#[test]
fn a_method_applies_only_the_rules_that_it_has() {
    let before_any_rule = Method { version: 0, ..*Method::V1 };
    assert_eq!(conformance::rules(&before_any_rule).count(), 0);
    assert!(conformance::rules(Method::V1).any(|rule| rule.id == "get-json"));
}

#[test]
fn a_session_that_failed_without_its_cookie_was_not_observed() {
    let list_status = |method, handshake| {
        let policy = AccessPolicy::new(method);
        let answers = [NOT_FOUND, handshake, headed(202, &[]), headed(400, &[]), headed(200, &[])];
        finding(drive(Visit::of(endpoint(), false, &policy), NOT_FOUND, answers).0).tools.unwrap().status
    };
    let with_cookie = Answer { headers: &[("mcp-session-id", "MASKED-1"), ("set-cookie", "MASKED-2")], ..SESSION };
    assert_eq!(list_status(Method::V1, with_cookie), ListStatus::Error);
    assert_eq!(list_status(Method::V2, with_cookie), ListStatus::NotObserved);
    assert_eq!(list_status(Method::V2, SESSION), ListStatus::Error);
}

#[test]
fn the_rules_judge_an_answer_that_came_after_a_ping_and_a_resumption() {
    let policy = AccessPolicy::new(Method::V2);
    let accepted = headed(202, &[]);
    let greeting =
        json(200, r#"{"jsonrpc":"2.0","id":ID,"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}}"#);
    let answers =
        [NOT_FOUND, greeting, accepted, PING, accepted, CUT, TOOLS].into_iter().chain(std::iter::repeat(NOT_FOUND));
    let (audited, _) = drive(conformance::Audit::after(Visit::of(endpoint(), false, &policy)), NOT_FOUND, answers);
    let rulings = audited.rulings();
    let status_of = |id| rulings.iter().find(|ruling| ruling.rule.id == id).unwrap().status;
    assert_eq!(status_of("tool-names"), conformance::Status::Pass);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(3), ..ProptestConfig::default() })]

    #[test]
    fn any_answers_end_in_a_verdict(
        method in prop::sample::select(vec![Method::V1, Method::V2]),
        listed_as_sse: bool,
        opening in prop::collection::vec(prop::sample::select(&ANSWERS[..]), 0..8),
        for_ever in prop::collection::vec(prop::sample::select(&ANSWERS[..]), 1..4),
    ) {
        let policy = AccessPolicy::new(method);
        let answers = opening.into_iter().chain(for_ever.into_iter().cycle());
        let (verdict, sent) = drive(Visit::of(endpoint(), listed_as_sse, &policy), NOT_FOUND, answers);
        let rules = method.conversation;
        let for_each_answer = usize::from(1 + rules.server_requests + rules.resumptions);
        let sessions = usize::from(1 + rules.new_sessions);
        prop_assert!(sent.len() <= 2 * (method.limits.tool_pages + 8) * for_each_answer * sessions);
        let found = finding(verdict);
        prop_assert_eq!(found.reason.is_none(), found.tools.is_some());
        prop_assert!(found.reason.is_some() || (found.era.is_some() && found.transport.is_some()));
    }
}
