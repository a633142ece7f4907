//! What gets one more try, and when.

use std::time::Duration;

use census_model::evidence::{Cause, Ending};

use super::world::{Answer, INTERVAL, World};

#[tokio::test(start_paused = true)]
async fn a_server_error_gets_a_second_try_sixty_intervals_later_and_that_decides() {
    let world = World::new(&[("a.test", 1)], |request| {
        if request.path == "/0" && request.number < 2 { Answer::Status(500) } else { Answer::Healthy }
    });
    world.probe().await;
    assert_eq!(world.rows(), ["responded"]);
    let [first, second] = &world.attempts()[..] else { panic!("there were not two attempts") };
    assert_eq!((first.cause, second.cause), (Cause::Planned, Cause::SecondTry));
    assert!(second.started.since(first.finished) >= INTERVAL * 60);
    assert_eq!(world.seconds("a.test"), [0, 1, 2, 62, 63]);
}

#[tokio::test(start_paused = true)]
async fn there_is_no_third_try_and_no_second_for_a_refusal() {
    let world = World::new(&[("dead.test", 1), ("locked.test", 1)], |request| match &*request.host {
        "dead.test" => Answer::Fail(Ending::ConnectionRefused),
        _ => Answer::Status(401),
    });
    world.probe().await;
    assert_eq!(world.rows(), ["connection_refused", "unauthorized"]);
    let tries = |rank| world.attempts().iter().filter(|attempt| attempt.rank == rank).count();
    assert_eq!((tries(1), tries(2)), (2, 1));
    assert_eq!(world.paths("dead.test"), ["/robots.txt"; 2], "a second try reads a failed robots.txt again");
}

#[tokio::test(start_paused = true)]
async fn a_second_429_stops_the_host_until_the_second_tries() {
    let world = World::new(&[("a.test", 2)], |request| {
        if request.path == "/0" && request.number < 2 { Answer::RetryAfter(2) } else { Answer::Healthy }
    });
    world.probe().await;
    assert_eq!(world.rows(), ["responded"; 2]);
    assert_eq!(world.seconds("a.test"), [0, 1, 3, 63, 64, 65, 66]);
}

#[tokio::test(start_paused = true)]
async fn a_second_try_never_comes_sooner_than_retry_after() {
    let mut world = World::new(&[("a.test", 1)], |request| {
        if request.path == "/0" && request.number < 2 { Answer::RetryAfter(50) } else { Answer::Healthy }
    });
    world.limits.host_interval_ms = 10;
    world.probe().await;
    assert_eq!(world.rows(), ["responded"]);
    let [first, second] = &world.attempts()[..] else { panic!("there were not two attempts") };
    assert!(second.started.since(first.finished) >= Duration::from_secs(50));
    assert_eq!(world.seconds("a.test"), [0, 0, 50, 100, 100]);
}
