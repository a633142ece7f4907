use census_model::{
    evidence::{Ending, Exchange, Invocation, Lookup, Received, Resolution},
    plan::Planned,
};
use census_protocol::{AccessPolicy, Input, Machine as _, Need, Script, Step};
use serde_json::json;

use super::*;
use crate::spaces::Tier;

#[test]
fn a_space_whose_turn_comes_a_minute_after_the_read_is_read_again_and_never_asked() {
    let planned: Planned = serde_json::from_value(json!({
        "rank": 1, "ranked_by": "space_likes", "endpoint": "https://hub.example/api/spaces/a/b", "host": "hub.example",
        "operator": "hub.example", "had_query": false, "listed_as_sse": false,
    }))
    .unwrap();
    let invocation = Invocation {
        services: [(APPS.name.to_owned(), "https://apps.example".to_owned())].into(),
        ..crate::replay::tests::invocation()
    };
    let listed =
        ListedSpace { id: "a/b".into(), sdk: None, stage: Some(RUNNING.into()), likes: None, tier: Tier::Top20 };
    let policy = AccessPolicy::of(&invocation, census_model::Method::V1);
    let mut now = Timestamp::EPOCH;
    let mut reads = 0;
    let job = Job { planned: &planned, invocation: &invocation, policy: &policy };
    let mut script = Script::new(&policy, |context| observe(context, job, listed));
    let mut step = script.start();
    let ended = loop {
        now = now.plus(FRESH_FOR + Duration::from_millis(1));
        step = match step {
            Step::Done(ended) => break ended,
            Step::Need(Need::Lookup(url)) => {
                let host = url.host_str().unwrap().to_owned();
                let addresses = vec![[93, 184, 216, 34].into()];
                script.advance(Input::Lookup(&Lookup { host, at: now, resolution: Resolution::Found, addresses }))
            }
            Step::Need(Need::Send(ask)) if ask.url().host_str() == Some("hub.example") => {
                reads += 1;
                let body = json!({"sdk": "gradio", "subdomain": "a-b", "runtime": {"stage": RUNNING}}).to_string();
                let body = body.into_bytes().into();
                let ending = Ending::Complete;
                let received = Received { started: now, ms: 0, body, ending, unlabelled_gzip: false, detail: None };
                let request = ask.request("");
                let headers = Default::default();
                let answer = Exchange { request, sent_twice: false, peer: None, status: Some(200), headers, received };
                script.advance(Input::Exchange(&answer))
            }
            Step::Need(need) => panic!("{need:?}"),
        };
    };
    assert_eq!((ended.result.err(), reads), (Some(Skip::HfSpace), MOST_READS));
}

#[test]
fn only_one_label_makes_a_host() {
    let origin = |label| origin_of(label, &"http://apps.example:81".parse().unwrap()).map(String::from);
    assert_eq!(origin("a-b").unwrap(), "http://a-b.apps.example:81/");
    assert_eq!(["", "a.b", "evil.example/", "a@b"].map(origin), [None, None, None, None]);
}
