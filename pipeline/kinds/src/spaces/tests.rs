use census_model::{
    evidence::{Ending, Exchange, Lookup, Received, Resolution},
    sibling::space::Tier,
};
use census_protocol::{Gate, Input, Machine as _, Need, Script, Step};
use serde_json::json;

use super::*;

#[test]
fn a_space_whose_turn_comes_a_minute_after_the_read_is_read_again_and_never_asked() {
    let planned: Planned = serde_json::from_value(json!({
        "rank": 1, "ranked_by": "space_likes", "endpoint": "https://hub.example/api/spaces/a/b", "host": "hub.example",
        "operator": "hub.example", "had_query": false, "listed_as_sse": false,
    }))
    .unwrap();
    let sitting = Sitting {
        services: [(Sitting::SPACE_APPS.to_owned(), "https://apps.example".to_owned())].into(),
        ..crate::remote::tests::sitting()
    };
    let listed =
        ListedSpace { id: "a/b".into(), sdk: None, stage: Some(RUNNING.into()), likes: None, tier: Tier::Top20 };
    let (gate, mut now, mut reads) = (Gate::of(&sitting), Timestamp::EPOCH, 0);
    let mut script = Script::new(&gate, |desk| observe(desk, &planned, &listed, &sitting));
    let mut step = script.start();
    let ended = loop {
        now = now.plus(FRESH_FOR + Duration::from_millis(1));
        step = match step {
            Step::Done(ended) => break ended,
            Step::Need(Need::Lookup(url)) => {
                let (host, addresses) = (url.host_str().unwrap().to_owned(), vec![[93, 184, 216, 34].into()]);
                script.advance(Input::Lookup(&Lookup { host, at: now, resolution: Resolution::Found, addresses }))
            }
            Step::Need(Need::Send(ask)) if ask.url().host_str() == Some("hub.example") => {
                reads += 1;
                let body = json!({"sdk": "gradio", "subdomain": "a-b", "runtime": {"stage": RUNNING}}).to_string();
                let (body, ending) = (body.into_bytes().into(), Ending::Complete);
                let received = Received { started: now, ms: 0, body, ending, unlabelled_gzip: false, detail: None };
                let (request, headers) = (ask.request(""), Default::default());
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
