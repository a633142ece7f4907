//! Hosts that answer, and then say 429.

use std::{sync::Mutex, time::Duration};

use census_model::{
    Method,
    evidence::{Cause, Ending},
};
use tokio::time::sleep;

use super::world::{Answer, Request, World};
use crate::probe::engine::End;

const LEFT: &str = "host_rate_limited";

fn world(sizes: &[(&str, usize)], script: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> World {
    World::new(sizes, script).under(Method::V2)
}

/// `gate.test` gives `refusal` from second `from` to just before second `until`.
pub fn closed(from: u64, until: u64, refusal: fn() -> Answer) -> impl Fn(&Request) -> Answer {
    move |request| {
        let is_closed = request.host == "gate.test" && (from..until).contains(&request.at.as_secs());
        if is_closed { refusal() } else { Answer::Healthy }
    }
}

pub fn bare() -> Answer {
    Answer::Status(429)
}

#[tokio::test(start_paused = true)]
async fn a_conversation_waits_twice_as_long_each_time_and_goes_on_at_half_the_pace() {
    let world = world(&[("gate.test", 2)], closed(2, 12, bare));
    world.probe().await;
    assert_eq!(world.rows(), ["responded"; 2]);
    assert_eq!(world.seconds("gate.test"), [0, 1, 2, 4, 8, 16, 18, 20]);
    assert_eq!(world.attempts().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_long_wait_is_kept_as_told_and_holds_up_no_free_host() {
    let mut world = world(&[("gate.test", 3), ("free.test", 1)], closed(3, 603, || Answer::RetryAfter(600)));
    world.limits.concurrency = 1;
    world.probe().await;
    assert_eq!(world.rows(), ["responded"; 4]);
    assert_eq!(world.seconds("gate.test"), [0, 1, 2, 3, 603, 605, 607, 609]);
    assert_eq!(world.seconds("free.test"), [3, 4, 5]);
    assert_eq!(world.attempts().last().unwrap().cause, Cause::Requeued);
}

#[tokio::test(start_paused = true)]
async fn the_probe_gives_up_after_900_intervals_and_the_next_knows_that_the_host_has_answered() {
    let world = world(&[("gate.test", 4)], closed(4, 2000, bare));
    assert_eq!(world.probe().await, End::Finished);
    assert_eq!(world.rows(), ["responded", LEFT, LEFT, LEFT]);
    assert_eq!(world.seconds("gate.test")[4..], [4, 6, 10, 18, 34, 66, 130, 258, 514, 904]);

    world.probe().await;
    assert_eq!(world.rows(), ["responded", LEFT, LEFT, LEFT]);
    world.probe().await;
    assert_eq!(world.rows(), ["responded"; 4]);
}

#[tokio::test(start_paused = true)]
async fn a_wait_past_the_limit_is_not_begun() {
    let world = world(&[("gate.test", 3)], closed(4, 5, || Answer::RetryAfter(901)));
    world.probe().await;
    assert_eq!(world.rows(), ["responded", LEFT, LEFT]);
    assert_eq!((world.requests().len(), world.elapsed().as_secs()), (5, 4));
}

#[tokio::test(start_paused = true)]
async fn a_budget_and_an_interrupt_each_end_a_wait() {
    let mut world = world(&[("gate.test", 3)], closed(3, 200, || Answer::RetryAfter(600)));
    world.limits.budget_ms = Some(50_000);
    assert_eq!(world.probe().await, End::BudgetSpent);
    assert_eq!(world.rows(), ["responded", "budget_spent", "budget_spent"]);
    world.limits.budget_ms = None;
    assert_eq!(world.probe_until(sleep(Duration::from_secs(50))).await, End::Interrupted);
    assert_eq!(world.elapsed().as_secs(), 100);
    world.probe().await;
    assert_eq!(world.rows(), ["responded"; 3]);
}

#[tokio::test(start_paused = true)]
async fn an_endpoint_that_always_says_429_costs_no_other_its_row() {
    for (path, refusal) in [("/0", bare as fn() -> Answer), ("/1", bare), ("/2", || Answer::RetryAfter(600))] {
        let world =
            world(&[("gate.test", 4)], move |request| if request.path == path { refusal() } else { Answer::Healthy });
        world.probe().await;
        let expected = ["/0", "/1", "/2", "/3"].map(|other| if other == path { LEFT } else { "responded" });
        assert_eq!(world.rows(), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn many_such_endpoints_do_not_slow_the_others_down_to_the_least_pace() {
    let is_refused = |number: usize| number % 3 == 2;
    let world = world(&[("gate.test", 60)], move |request| {
        if request.path[1..].parse().is_ok_and(is_refused) { bare() } else { Answer::Healthy }
    });
    world.probe().await;
    let expected: Vec<_> = (0..60).map(|number| if is_refused(number) { LEFT } else { "responded" }).collect();
    assert_eq!(world.rows(), expected);
    let last_answered = world.requests().into_iter().rfind(|request| request.path == "/58").unwrap();
    assert!(last_answered.at.as_secs() < 300, "{last_answered:?}");
}

#[tokio::test(start_paused = true)]
async fn a_list_that_fails_after_a_wait_in_a_session_gets_a_second_try() {
    let world = world(&[("gate.test", 1)], |request| match (request.lists_tools, request.at.as_secs()) {
        (true, ..10) => bare(),
        // It has forgotten the session, and says so in a way that no client can tell from any other error.
        (true, 10..60) => Answer::Status(400),
        _ => Answer::Legacy,
    });
    world.probe().await;
    let causes: Vec<_> = world.attempts().iter().map(|attempt| attempt.cause).collect();
    assert_eq!(causes, [Cause::Planned, Cause::SecondTry]);
}

#[tokio::test(start_paused = true)]
async fn a_refused_delete_keeps_its_row_and_the_next_endpoint_waits() {
    let world = world(&[("gate.test", 2)], |request| {
        if request.path == "/0" && request.number == 4 { Answer::RetryAfter(200) } else { Answer::Legacy }
    });
    world.probe().await;
    assert_eq!(world.rows(), ["responded"; 2]);
    assert_eq!(world.seconds("gate.test"), [0, 1, 2, 3, 4, 5, 205, 207, 209, 211, 213]);
}

#[tokio::test(start_paused = true)]
async fn an_endpoint_that_always_refuses_its_tool_list_costs_no_other_its_row() {
    let world =
        world(
            &[("gate.test", 3)],
            |request| {
                if request.path == "/0" && request.lists_tools { bare() } else { Answer::Healthy }
            },
        );
    world.probe().await;
    assert_eq!(world.rows(), [LEFT, "responded", "responded"]);
}

#[tokio::test(start_paused = true)]
async fn an_endpoint_that_closed_its_host_goes_last_in_the_next_probe() {
    let world =
        world(
            &[("gate.test", 3)],
            |request| {
                if request.path == "/1" { Answer::RetryAfter(3600) } else { Answer::Healthy }
            },
        );
    world.probe().await;
    assert_eq!(world.rows(), ["responded", LEFT, LEFT]);
    world.probe().await;
    assert_eq!(world.rows(), ["responded", LEFT, "responded"]);
}

#[tokio::test(start_paused = true)]
async fn a_host_that_has_answered_only_for_robots_has_no_quota() {
    let world = world(&[("gate.test", 3)], closed(1, u64::MAX, bare));
    world.probe().await;
    let mut rows = world.rows();
    rows.sort();
    assert_eq!(rows, [LEFT, LEFT, "rate_limited"]);
    assert_eq!(world.requests().len(), 5);
}

#[tokio::test(start_paused = true)]
async fn a_quota_of_one_request_in_five_minutes_still_gives_every_row() {
    let last_window = Mutex::new(None);
    let world = world(&[("gate.test", 3)], move |request| {
        let window = request.at.as_secs() / 300;
        let is_spent = !request.is_robots() && last_window.lock().unwrap().replace(window) == Some(window);
        if is_spent { bare() } else { Answer::Healthy }
    });
    world.probe().await;
    assert_eq!(world.rows(), ["responded"; 3]);
}

#[tokio::test(start_paused = true)]
async fn the_pace_settles_near_the_rate_of_a_token_bucket() {
    // It holds 10 tokens, and gains one in 5 seconds.
    let empty_at = Mutex::new(-50.0_f64);
    let world = world(&[("gate.test", 100)], move |request| {
        let now = request.at.as_secs_f64();
        let mut empty_at = empty_at.lock().unwrap();
        if now - *empty_at < 5.0 {
            return bare();
        }
        *empty_at = empty_at.max(now - 50.0) + 5.0;
        Answer::Healthy
    });
    world.probe().await;
    assert_eq!(world.rows(), ["responded"; 100]);
    assert!(world.requests().len() <= 201 + 30, "{} requests", world.requests().len());
    assert!(world.elapsed().as_secs() <= 2 * 1000, "{:?}", world.elapsed());
}

#[tokio::test(start_paused = true)]
async fn a_redirect_into_a_spent_quota_waits_with_its_target() {
    for (until, expected) in [(40, "responded"), (u64::MAX, LEFT)] {
        let gate = closed(3, until, bare);
        let world = world(&[("gate.test", 1), ("a.test", 2)], move |request| {
            let is_moved = request.host == "a.test" && request.path == "/1";
            if is_moved { Answer::Redirect("https://gate.test/moved") } else { gate(request) }
        });
        world.probe().await;
        assert_eq!(world.rows(), ["responded", "responded", expected]);
        assert_eq!(world.replayed(Method::V2, |_| {}).unwrap(), world.rows());
    }
}

#[tokio::test(start_paused = true)]
async fn robots_txt_of_another_port_is_waited_for_too() {
    let gate = closed(4, 20, bare);
    let world = world(&[("gate.test", 2)], move |request| {
        if request.path == "/1" { Answer::Redirect("https://gate.test:8443/moved") } else { gate(request) }
    });
    world.probe().await;
    assert_eq!(world.rows(), ["responded"; 2]);
    assert_eq!(world.paths("gate.test")[3..6], ["/1", "/robots.txt", "/robots.txt"]);
}

#[tokio::test(start_paused = true)]
async fn a_host_that_is_left_alone_is_no_sign_of_an_outage() {
    let gate = closed(3, u64::MAX, || Answer::RetryAfter(3600));
    let world = world(&[("gate.test", 2), ("dead.test", 1)], move |request| {
        if request.host == "dead.test" { Answer::Fail(Ending::ConnectionRefused) } else { gate(request) }
    });
    assert_eq!(world.probe().await, End::Finished);
    assert_eq!(world.rows(), ["responded", LEFT, "connection_refused"]);
}
