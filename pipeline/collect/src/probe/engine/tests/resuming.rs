//! Stopping early, and going on from the journal.

use std::time::Duration;

use census_model::evidence::Cause;
use tokio::time::sleep;

use super::world::{Answer, World};
use crate::probe::engine::End;

#[tokio::test(start_paused = true)]
async fn a_spent_budget_gives_every_endpoint_a_row_and_the_next_probe_takes_those_up() {
    let mut world = World::new(&[("a.test", 4)], |_| Answer::Healthy);
    world.limits.budget_ms = Some(4500);
    assert_eq!(world.probe().await, End::BudgetSpent);
    assert_eq!(world.elapsed().as_secs(), 4);
    assert_eq!(world.rows(), ["responded", "responded", "budget_spent", "budget_spent"]);

    world.limits.budget_ms = None;
    assert_eq!(world.probe().await, End::Finished);
    assert_eq!(world.rows(), ["responded"; 4]);
    assert_eq!(world.paths("a.test"), ["/robots.txt", "/0", "/0", "/1", "/1", "/2", "/2", "/3", "/3"]);
}

#[tokio::test(start_paused = true)]
async fn after_an_interrupt_only_what_was_in_flight_is_repeated_and_the_pace_is_kept() {
    let world = World::new(&[("a.test", 3)], |_| Answer::Healthy);
    assert_eq!(world.probe_until(sleep(Duration::from_millis(3500))).await, End::Interrupted);
    assert_eq!(world.rows(), ["responded", "none", "none"]);

    assert_eq!(world.probe().await, End::Finished);
    assert_eq!(world.rows(), ["responded"; 3]);
    assert_eq!(world.paths("a.test"), ["/robots.txt", "/0", "/0", "/1", "/1", "/1", "/2", "/2"]);
    assert_eq!(world.seconds("a.test"), [0, 1, 2, 3, 4, 5, 6, 7]);
}

#[tokio::test(start_paused = true)]
async fn a_second_try_that_is_owed_keeps_its_time_across_an_interrupt() {
    let world = World::new(&[("a.test", 1)], |request| {
        if request.path == "/0" && request.number < 2 { Answer::Status(500) } else { Answer::Healthy }
    });
    assert_eq!(world.probe_until(sleep(Duration::from_secs(10))).await, End::Interrupted);
    world.probe().await;
    assert_eq!(world.attempts()[1].cause, Cause::SecondTry);
    assert_eq!(world.seconds("a.test"), [0, 1, 2, 62, 63]);
}

#[tokio::test(start_paused = true)]
async fn a_finished_probe_asks_nothing_more() {
    let world = World::new(&[("a.test", 1)], |_| Answer::Healthy);
    world.probe().await;
    assert_eq!(world.probe().await, End::Finished);
    assert_eq!((world.requests().len(), world.attempts().len()), (3, 1));
}
