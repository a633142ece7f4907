use census_model::{
    frame::{Listing, Remote, RepositoryState},
    plan::{Cohort, Reach},
};

use super::*;

fn framed(endpoint: &str, listings: &[(&str, &str)]) -> FramedEndpoint {
    let host = (!endpoint.contains('{')).then(|| "a.example".to_owned());
    let listings = listings.iter().map(|(transport, status)| Listing {
        source: "s".into(),
        name: "n".into(),
        transport: Some(transport.to_string()),
        status: Some(status.to_string()),
    });
    FramedEndpoint {
        subject: None,
        endpoint: endpoint.into(),
        operator: host.clone(),
        host,
        had_query: false,
        listings: listings.collect(),
    }
}

fn draw(frame: impl IntoIterator<Item = FramedEndpoint>, rule: Rule) -> Plan {
    Draft::of(frame.into_iter().collect(), std::iter::empty(), rule, FrameRules::PLAIN).unwrap().draw(&[], &[])
}

#[test]
fn the_books_balance_and_the_order_is_the_seeded_hash() {
    let frame = [
        framed("a", &[("sse", "deleted"), ("sse", "active")]),
        framed("b", &[("sse", "active"), ("streamable-http", "active")]),
        framed("c", &[("sse", "deprecated")]),
        framed("d", &[("sse", "deleted")]),
        framed("{e}", &[("sse", "active")]),
    ];
    let plan = draw(frame, Rule { seed: "s".into(), top: Some("50%".parse().unwrap()), ..Rule::default() });
    let mut by_hash = ["a", "b", "c"];
    by_hash.sort_by_key(|endpoint| Digest::of(format!("s\n{endpoint}")));
    let planned: Vec<_> = plan.planned.iter().map(|row| (row.rank, row.endpoint.as_str(), row.listed_as_sse)).collect();
    assert_eq!(planned, [(1, by_hash[0], by_hash[0] != "b"), (2, by_hash[1], by_hash[1] != "b")]);
    let excluded: Vec<_> = plan.excluded.iter().map(|row| (row.endpoint.as_str(), row.reason)).collect();
    assert_eq!(
        excluded,
        [(by_hash[2], Exclusion::BeyondTop), ("d", Exclusion::Deleted), ("{e}", Exclusion::UrlTemplate)]
    );
    assert_eq!(plan.figures.candidates, 3);
}

fn listed_by(endpoint: &str, sources: &[&str]) -> FramedEndpoint {
    let mut framed = framed(endpoint, &vec![("sse", "active"); sources.len()]);
    framed.listings.iter_mut().zip(sources).for_each(|(listing, source)| listing.source = source.to_string());
    framed
}

fn top(size: &str) -> Rule {
    Rule { seed: "s".into(), top: Some(size.parse().unwrap()), ..Rule::default() }
}

fn starred(endpoint: &str, stars: u64) -> Entry {
    let source = String::new();
    let stars = Some(stars);
    let state = RepositoryState { source, exists: None, stars, licence: None, archived: None, pushed_at: None };
    let remotes = vec![Remote { endpoint: Some(endpoint.into()), ..Remote::default() }];
    Entry { remotes, repository_state: Some(state.into()), ..Entry::default() }
}

#[test]
fn agents_and_spaces_are_planned_only_if_another_source_lists_them() {
    let frame = [
        listed_by("a", &["a2aregistry"]),
        listed_by("b", &["hf-spaces"]),
        listed_by("c", &["a2aregistry", "hf-spaces"]),
        listed_by("d", &["a2aregistry", "mcp-registry"]),
    ];
    let plan = draw(frame, Rule::default());
    let reasons: Vec<_> = plan.excluded.iter().map(|row| row.reason).collect();
    assert_eq!(reasons, [Exclusion::A2aAgent, Exclusion::HfSpace, Exclusion::HfSpace]);
    assert_eq!((plan.planned[0].endpoint.as_str(), plan.figures.candidates, plan.figures.mix), ("d", 1, None));
}

#[test]
fn counts_that_the_frame_holds_rank_a_top_and_never_a_sample() {
    let [busy, quiet] = ["@Ann/busy", "ann/quiet"].map(|name| format!("https://server.smithery.ai/{name}/mcp"));
    let frame = [&busy, &quiet, "many", "none", "zero", "{templated}"].map(|endpoint| listed_by(endpoint, &["s"]));
    let used = |name: &str, uses| Entry { name: name.into(), use_count: Some(uses), ..Entry::default() };
    let entries = [
        used("ann/busy", 2),
        used("ann/quiet", 1),
        starred(&quiet, 500),
        starred("many", 900),
        starred("many", 3),
        starred("zero", 0),
        starred("{templated}", 9000),
    ];
    let draw = |rule| {
        Draft::of(frame.to_vec(), entries.iter().cloned().map(Ok), rule, FrameRules::PLAIN)
            .unwrap()
            .draw(&[], &[])
            .planned
    };
    let reach = |value, standing_per_million| Some(Reach { value, standing_per_million });
    let ranked = draw(top("100%"));
    assert_eq!(
        ranked.iter().map(|row| (row.endpoint.as_str(), row.ranked_by, row.reach)).collect::<Vec<_>>(),
        [
            ("many", RankedBy::GithubStars, reach(900, 166_666)),
            (busy.as_str(), RankedBy::SmitheryUses, reach(2, 250_000)),
            (&quiet, RankedBy::GithubStars, reach(500, 500_000)),
            ("zero", RankedBy::GithubStars, reach(0, 833_333)),
            ("none", RankedBy::SeededHash, None),
        ]
    );
    let sample = Rule { top: None, sample: 3.try_into().ok(), ..top("1") };
    assert_eq!(draw(sample.clone()), self::draw(frame.clone(), sample).planned);
}

#[test]
fn the_mix_has_the_heaviest_of_the_plan_and_of_the_candidates() {
    let named = |endpoint: String, name: String| {
        let mut framed = listed_by(&endpoint, &["s", "t"]);
        framed.listings.iter_mut().for_each(|listing| listing.name.clone_from(&name));
        framed
    };
    let bulk = (0..24).map(|n| named(format!("e{n}"), format!("com.bulk{:02}.eu/mcp", n / 2)));
    let others = [("liked", "IO.GitHub.ann/demo"), ("bare", "https://a.example/mcp")];
    let frame = bulk.chain(others.map(|(endpoint, name)| named(endpoint.into(), name.into()))).collect();
    let plan =
        Draft::of(frame, [Ok(starred("liked", 1))].into_iter(), top("1"), FrameRules::PLAIN).unwrap().draw(&[], &[]);
    let weights = plan.figures.mix.unwrap().namespaces;
    let weights: Vec<_> = weights.iter().map(|it| (it.name.as_str(), it.planned, it.candidates)).collect();
    assert_eq!(weights[9..], [("com.bulk09", 0, 2), ("io.github", 1, 1)]);
}

#[test]
fn a_control_changes_no_figure_of_the_draw() {
    let frame = |endpoints: &[&str]| endpoints.iter().map(|endpoint| listed_by(endpoint, &["s"])).collect::<Vec<_>>();
    let earlier = draw(frame(&["again", "undrawn", "gone", "deleted"]), Rule::default());
    let control = Control::of("earlier".parse().unwrap(), Digest::of(""), earlier.planned);
    let draw = |rule| {
        let mut now = frame(&["again", "new", "undrawn", "other"]);
        now.push(framed("deleted", &[("sse", "deleted")]));
        let entries = [starred("again", 2), starred("new", 1)];
        Draft::of(now, entries.into_iter().map(Ok), rule, FrameRules::PLAIN).unwrap().draw(&[], &control.rows)
    };
    let alone = draw(top("2"));
    let beside = draw(Rule { control: Some(control.cohort.clone()), ..top("2") });
    assert_eq!(
        beside
            .planned
            .iter()
            .map(|row| (row.endpoint.as_str(), row.cohort.unwrap(), row.ranked_by))
            .collect::<Vec<_>>(),
        [
            ("again", Cohort::Both, RankedBy::GithubStars),
            ("new", Cohort::Current, RankedBy::GithubStars),
            ("deleted", Cohort::Control, RankedBy::EarlierFrame),
            ("gone", Cohort::Control, RankedBy::EarlierFrame),
            ("undrawn", Cohort::Control, RankedBy::EarlierPlan),
        ]
    );
    assert_eq!(beside.excluded, [Excluded { endpoint: "other".into(), reason: Exclusion::BeyondTop }]);
    let of_draw = |it: PlanFigures| (it.candidates, it.planned, it.tiers, it.hosts, it.operators, it.mix);
    assert_eq!(of_draw(alone.figures), of_draw(beside.figures));
}
