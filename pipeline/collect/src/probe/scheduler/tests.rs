use std::collections::HashSet;

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

const HOSTS_PER_OPERATOR: usize = Method::V1.limits.hosts_per_operator;

/// What a ticket does with its turn.
#[derive(Debug, Clone, Copy)]
enum Deed {
    Finish,
    Redirect(usize),
    Pause(i64),
    TryAgain(i64),
}

/// Hosts below 12 share an operator.
fn name(host: usize) -> String {
    if host < 12 { format!("h{host}.big.example") } else { format!("h{host}.example") }
}

fn deeds() -> impl Strategy<Value = Vec<(i64, Deed)>> {
    let deed = prop_oneof![
        4 => Just(Deed::Finish),
        1 => (0..20_usize).prop_map(Deed::Redirect),
        1 => (1..50_i64).prop_map(Deed::Pause),
        1 => (1..50_i64).prop_map(Deed::TryAgain),
    ];
    prop::collection::vec((1..10_i64, deed), 0..300)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

    #[test]
    fn manners_hold_and_no_free_host_waits(
        slots in 1..16_usize,
        homes in prop::collection::vec(0..20_usize, 1..80),
        mut deeds in deeds(),
    ) {
        let mut scheduler = Scheduler::new(slots, Method::V1);
        let ids: Vec<_> = (0..20).map(|host| scheduler.host(&name(host))).collect();
        // For each unfinished ticket that waits: its host, and when it may go.
        let mut waiting: HashMap<usize, (HostId, i64)> = homes.iter().map(|home| (ids[*home], 0)).enumerate().collect();
        homes.iter().enumerate().for_each(|(ticket, home)| scheduler.enqueue(ids[*home], Lane::Listed, ticket));
        let mut held: BTreeMap<HostId, (usize, i64, Deed)> = BTreeMap::new();
        let mut paused: HashMap<HostId, (usize, i64)> = HashMap::new();
let mut now = 0;
let mut finished = HashSet::new();
        while finished.len() < homes.len() {
            let big_held = |held: &BTreeMap<_, _>| held.range(..12).count();
            while let Some((host, ticket)) = scheduler.grant(Timestamp::from_millis(now), Admit::Any) {
                let (wanted, not_before) = waiting.remove(&ticket).unwrap();
                prop_assert!(host == wanted && now >= not_before);
                prop_assert!(paused.remove(&host).is_none_or(|(owner, until)| owner == ticket && now >= until));
                let (takes, deed) = deeds.pop().unwrap_or((1, Deed::Finish));
                prop_assert!(held.insert(host, (ticket, now + takes, deed)).is_none(), "two tickets on one host");
                prop_assert!(held.len() <= slots && big_held(&held) <= HOSTS_PER_OPERATOR);
            }
            let could_go = |(host, not_before): &(HostId, i64)| {
                *not_before <= now && !held.contains_key(host) && paused.get(host).is_none_or(|(_, until)| *until <= now)
                    && (*host >= 12 || big_held(&held) < HOSTS_PER_OPERATOR)
            };
            prop_assert!(held.len() == slots || !waiting.values().any(could_go), "a free host was kept waiting");

            now = held.values().map(|(_, ends, _)| *ends).chain(scheduler.next_timer().map(Timestamp::millis)).min().unwrap();
            for (host, (ticket, _, deed)) in held.extract_if(.., |_, (_, ends, _)| *ends == now).collect::<Vec<_>>() {
                match deed {
                    Deed::Finish => prop_assert!(finished.insert(ticket)),
                    Deed::Redirect(to) => scheduler.enqueue(ids[to], Lane::Visiting, ticket),
                    Deed::Pause(_) => scheduler.enqueue(host, Lane::Resuming, ticket),
                    Deed::TryAgain(wait) => scheduler.enqueue_at(Timestamp::from_millis(now + wait), host, ticket),
                }
                waiting.extend(match deed {
                    Deed::Finish => None,
                    Deed::Redirect(to) => Some((ticket, (ids[to], now))),
                    Deed::Pause(wait) | Deed::TryAgain(wait) => Some((ticket, (host, now + wait))),
                });
                let rest = if let Deed::Pause(wait) = deed { Some(now + wait) } else { None };
                paused.extend(rest.map(|until| (host, (ticket, until))));
                scheduler.release(host, rest.map(Timestamp::from_millis));
            }
        }
    }
}

#[test]
fn the_longest_queue_starts_first_though_it_is_listed_last() {
    let mut scheduler = Scheduler::new(1, Method::V1);
    for host in ["a.example", "b.example", "b.example", "gateway.example", "gateway.example", "gateway.example"] {
        let id = scheduler.host(host);
        scheduler.enqueue(id, Lane::Listed, host);
    }
    let order = std::iter::from_fn(|| {
        let (id, host) = scheduler.grant(Timestamp::EPOCH, Admit::Any)?;
        scheduler.release(id, None);
        Some(&host[..1])
    });
    assert_eq!(order.collect::<String>(), "gggbba");
}
