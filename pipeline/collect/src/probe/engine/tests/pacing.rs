//! Who is asked when.

use std::time::Duration;

use super::world::{Answer, INTERVAL, World};
use crate::probe::engine::End;

#[tokio::test(start_paused = true)]
async fn requests_to_a_host_start_one_interval_apart_and_hosts_go_side_by_side() {
    let world = World::new(&[("a.test", 3), ("b.test", 1)], |_| Answer::Healthy);
    assert_eq!(world.probe().await, End::Finished);
    assert_eq!(world.rows(), ["responded"; 4]);
    assert_eq!(world.seconds("a.test"), [0, 1, 2, 3, 4, 5, 6]);
    assert_eq!(world.seconds("b.test"), [0, 1, 2]);
    assert!(world.requests_to("a.test").windows(2).all(|pair| pair[1].at - pair[0].at >= INTERVAL));
}

#[tokio::test(start_paused = true)]
async fn a_slow_host_still_has_one_endpoint_at_a_time() {
    let world = World::new(&[("a.test", 2)], |_| Answer::Slow(Duration::from_secs(5)));
    world.probe().await;
    assert_eq!(world.paths("a.test"), ["/robots.txt", "/0", "/0", "/1", "/1"]);
    assert_eq!(world.seconds("a.test"), [0, 5, 10, 15, 20]);
}

#[tokio::test(start_paused = true)]
async fn a_redirect_joins_the_queue_and_the_pace_of_its_target() {
    let world = World::new(&[("a.test", 1), ("b.test", 2)], |request| match (&*request.host, &*request.path) {
        ("a.test", "/0") => Answer::Redirect("https://b.test/moved"),
        _ => Answer::Healthy,
    });
    world.probe().await;
    assert_eq!(world.rows(), ["responded"; 3]);
    assert_eq!(world.paths("b.test"), ["/robots.txt", "/0", "/0", "/moved", "/moved", "/1", "/1"]);
    assert_eq!(world.seconds("b.test"), [0, 1, 2, 3, 4, 5, 6]);
}

#[tokio::test(start_paused = true)]
async fn an_operator_has_eight_hosts_in_progress_and_holds_up_no_other() {
    let names: Vec<_> = (0..10).map(|number| format!("h{number}.big.test")).collect();
    let mut sizes: Vec<_> = names.iter().map(|name| (name.as_str(), 1)).collect();
    sizes.push(("small.test", 1));
    let world = World::new(&sizes, |_| Answer::Healthy);
    world.probe().await;
    let starts: Vec<_> = names.iter().map(|name| world.seconds(name)[0]).collect();
    assert_eq!(starts, [0, 0, 0, 0, 0, 0, 0, 0, 2, 2]);
    assert_eq!(world.seconds("small.test"), [0, 1, 2]);
}

#[tokio::test(start_paused = true)]
async fn the_longest_queue_starts_first() {
    let mut world = World::new(&[("short.test", 1), ("middle.test", 2), ("long.test", 3)], |_| Answer::Healthy);
    world.limits.concurrency = 1;
    world.probe().await;
    let mut hosts: Vec<_> = world.requests().into_iter().map(|request| request.host).collect();
    hosts.dedup();
    assert_eq!(hosts, ["long.test", "middle.test", "short.test"]);
}

#[tokio::test(start_paused = true)]
async fn retry_after_is_waited_out_without_holding_up_a_free_host() {
    let mut world = World::new(&[("limited.test", 2), ("free.test", 1)], |request| {
        let is_first = request.host == "limited.test" && request.path == "/0" && request.number == 0;
        if is_first { Answer::RetryAfter(30) } else { Answer::Healthy }
    });
    world.limits.concurrency = 1;
    world.probe().await;
    assert_eq!(world.rows(), ["responded"; 3]);
    assert_eq!(world.paths("limited.test"), ["/robots.txt", "/0", "/0", "/0", "/1", "/1"]);
    assert_eq!(world.seconds("limited.test"), [0, 1, 31, 32, 33, 34]);
    assert_eq!(world.seconds("free.test"), [1, 2, 3], "it has the only slot during the wait");
}

#[tokio::test(start_paused = true)]
async fn a_host_that_asks_for_too_long_a_wait_is_asked_nothing_more() {
    let world =
        World::new(
            &[("a.test", 3)],
            |request| {
                if request.is_robots() { Answer::Healthy } else { Answer::RetryAfter(61) }
            },
        );
    assert_eq!(world.probe().await, End::Finished);
    assert_eq!(world.rows(), ["rate_limited", "host_rate_limited", "host_rate_limited"]);
    assert_eq!(world.paths("a.test"), ["/robots.txt", "/0"]);
}
