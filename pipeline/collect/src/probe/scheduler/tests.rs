//! The scheduler against a model of its rules, on made-up time.

use std::collections::HashSet;

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

const HOSTS_PER_OPERATOR: usize = Method::V1.limits.hosts_per_operator;

/// What a waiter does with its permit.
#[derive(Debug, Clone, Copy)]
enum Action {
    Finish,
    Redirect(usize),
    Pause(i64),
    TryAgain(i64),
}

/// Hosts below 12 share an operator.
fn name(host: usize) -> String {
    if host < 12 { format!("h{host}.big.example") } else { format!("h{host}.example") }
}

fn actions() -> impl Strategy<Value = Vec<(i64, Action)>> {
    let action = prop_oneof![
        4 => Just(Action::Finish),
        1 => (0..20_usize).prop_map(Action::Redirect),
        1 => (1..50_i64).prop_map(Action::Pause),
        1 => (1..50_i64).prop_map(Action::TryAgain),
    ];
    prop::collection::vec((1..10_i64, action), 0..300)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

    #[test]
    fn the_limits_hold_and_no_free_host_waits(
        slots in 1..16_usize,
        homes in prop::collection::vec(0..20_usize, 1..80),
        mut actions in actions(),
    ) {
        let mut scheduler = Scheduler::new(slots, Method::V1);
        let ids: Vec<_> = (0..20).map(|host| scheduler.host_id(&name(host))).collect();
        // For each unfinished waiter that waits: its host, and when it may go.
        let mut waiting: HashMap<usize, (HostId, i64)> = homes.iter().map(|home| (ids[*home], 0)).enumerate().collect();
        for (waiter, home) in homes.iter().enumerate() {
            scheduler.enqueue(ids[*home], Priority::Listed, waiter);
        }
        let mut held: BTreeMap<HostId, (usize, i64, Action)> = BTreeMap::new();
        let mut paused: HashMap<HostId, (usize, i64)> = HashMap::new();
        let mut now = 0;
        let mut finished = HashSet::new();
        while finished.len() < homes.len() {
            let big_held = |held: &BTreeMap<_, _>| held.range(..12).count();
            while let Some((host, waiter)) = scheduler.grant(Timestamp::from_millis(now), Admit::Any) {
                let (wanted, not_before) = waiting.remove(&waiter).unwrap();
                prop_assert!(host == wanted && now >= not_before);
                prop_assert!(paused.remove(&host).is_none_or(|(owner, until)| owner == waiter && now >= until));
                let (takes, action) = actions.pop().unwrap_or((1, Action::Finish));
                prop_assert!(held.insert(host, (waiter, now + takes, action)).is_none(), "two waiters on one host");
                prop_assert!(held.len() <= slots && big_held(&held) <= HOSTS_PER_OPERATOR);
            }
            let could_go = |(host, not_before): &(HostId, i64)| {
                *not_before <= now && !held.contains_key(host) && paused.get(host).is_none_or(|(_, until)| *until <= now)
                    && (*host >= 12 || big_held(&held) < HOSTS_PER_OPERATOR)
            };
            prop_assert!(held.len() == slots || !waiting.values().any(could_go), "a free host was kept waiting");

            now = held.values().map(|(_, ends, _)| *ends).chain(scheduler.next_timer().map(Timestamp::millis)).min().unwrap();
            for (host, (waiter, _, action)) in held.extract_if(.., |_, (_, ends, _)| *ends == now).collect::<Vec<_>>() {
                let mut back_off_until = None;
                match action {
                    Action::Finish => prop_assert!(finished.insert(waiter)),
                    Action::Redirect(to) => {
                        scheduler.enqueue(ids[to], Priority::Redirected, waiter);
                        waiting.insert(waiter, (ids[to], now));
                    }
                    Action::Pause(wait) => {
                        scheduler.enqueue(host, Priority::Resuming, waiter);
                        waiting.insert(waiter, (host, now + wait));
                        paused.insert(host, (waiter, now + wait));
                        back_off_until = Some(Timestamp::from_millis(now + wait));
                    }
                    Action::TryAgain(wait) => {
                        scheduler.enqueue_at(Timestamp::from_millis(now + wait), host, waiter);
                        waiting.insert(waiter, (host, now + wait));
                    }
                }
                scheduler.release(host, back_off_until);
            }
        }
    }
}

#[test]
fn the_longest_queue_starts_first_though_it_is_listed_last() {
    let mut scheduler = Scheduler::new(1, Method::V1);
    for host in ["a.example", "b.example", "b.example", "gateway.example", "gateway.example", "gateway.example"] {
        let id = scheduler.host_id(host);
        scheduler.enqueue(id, Priority::Listed, host);
    }
    let order = std::iter::from_fn(|| {
        let (id, host) = scheduler.grant(Timestamp::EPOCH, Admit::Any)?;
        scheduler.release(id, None);
        Some(&host[..1])
    });
    assert_eq!(order.collect::<String>(), "gggbba");
}

#[test]
fn the_report_says_what_each_queue_waits_for() {
    let mut scheduler = Scheduler::new(HOSTS_PER_OPERATOR + 1, Method::V1);
    let mut fill = |host: &str, length| {
        let id = scheduler.host_id(host);
        for _ in 0..length {
            scheduler.enqueue(id, Priority::Listed, ());
        }
    };
    fill("limited.example", 9);
    fill("busy.example", 7);
    for host in 0..=HOSTS_PER_OPERATOR {
        fill(&name(host), 2);
    }
    fill("last.example", 1);
    let until = Timestamp::from_millis(5);
    let (limited, ()) = scheduler.grant(Timestamp::EPOCH, Admit::Any).unwrap();
    scheduler.release(limited, Some(until));
    while scheduler.grant(Timestamp::EPOCH, Admit::Any).is_some() {}

    let report = scheduler.longest_queues(usize::MAX);
    let line = |index: usize| (report[index].host, report[index].length, report[index].wait);
    assert_eq!(line(0), ("limited.example", 8, Wait::BackOff { until }));
    assert_eq!(line(1), ("busy.example", 6, Wait::Host));
    assert_eq!(line(2), ("h8.big.example", 2, Wait::Operator));
    assert_eq!(line(report.len() - 1), ("last.example", 1, Wait::Slot));
}
