//! A fault on our side is never recorded as a fact about a server.

use std::time::Duration;

use census_model::evidence::{Cause, Ending};
use census_net::Fault;

use super::world::{Answer, World};
use crate::probe::engine::End;

const TWO_HOSTS: [(&str, usize); 2] = [("a.test", 4), ("b.test", 4)];

#[tokio::test(start_paused = true)]
async fn an_outage_pauses_the_probe_and_blames_nobody() {
    let outage = Duration::from_secs(3)..Duration::from_secs(200);
    let world = World::new(&TWO_HOSTS, move |request| {
        if outage.contains(&request.at) { Answer::Fail(Ending::ConnectTimeout) } else { Answer::Healthy }
    });
    assert_eq!(world.probe().await, End::Finished);
    assert_eq!(world.rows(), ["responded"; 8]);
    let attempts = world.attempts();
    assert!(attempts.iter().any(|attempt| attempt.set_aside.is_some()));
    assert!(attempts.iter().all(|attempt| attempt.cause == Cause::Planned), "it used up no second try");
    let requests = world.requests();
    let during_pause: Vec<_> = requests.iter().filter(|request| (20..200).contains(&request.at.as_secs())).collect();
    assert!(!during_pause.is_empty() && during_pause.iter().all(|request| request.is_robots()));
}

#[tokio::test(start_paused = true)]
async fn an_outage_that_outlasts_the_wait_stops_the_probe_and_the_next_goes_on() {
    let outage = Duration::from_secs(3)..Duration::from_secs(200);
    let mut world = World::new(&TWO_HOSTS, move |request| {
        if outage.contains(&request.at) { Answer::Fail(Ending::ConnectTimeout) } else { Answer::Healthy }
    });
    world.outage_wait = Duration::from_secs(30);
    assert!(matches!(world.probe().await, End::OurFault(cause) if cause.contains("no longer do")));
    assert_eq!(world.rows(), ["responded", "prober_fault", "prober_fault", "prober_fault"].repeat(2));

    tokio::time::sleep(Duration::from_secs(200)).await;
    assert_eq!(world.probe().await, End::Finished);
    assert_eq!(world.rows(), ["responded"; 8]);
}

#[tokio::test(start_paused = true)]
async fn a_network_that_never_worked_is_not_waited_for() {
    let sizes = [("a.test", 1), ("b.test", 1), ("c.test", 1), ("d.test", 1), ("e.test", 1)];
    let world = World::new(&sizes, |_| Answer::Fail(Ending::ConnectTimeout));
    assert!(matches!(world.probe().await, End::OurFault(cause) if cause.contains("nothing has answered")));
    assert_eq!(world.rows(), ["prober_fault"; 5]);
    assert_eq!(world.elapsed().as_secs(), 0);
}

#[tokio::test(start_paused = true)]
async fn a_host_that_is_silent_while_another_answers_is_blamed() {
    let world = World::new(&[("dead.test", 1), ("alive.test", 1)], |request| {
        if request.host == "dead.test" { Answer::Fail(Ending::ConnectTimeout) } else { Answer::Healthy }
    });
    assert_eq!(world.probe().await, End::Finished);
    assert_eq!(world.rows(), ["connect_timeout", "responded"]);
}

#[tokio::test(start_paused = true)]
async fn running_out_of_sockets_costs_no_row() {
    let world = World::new(&[("a.test", 1)], |request| {
        if request.path == "/0" && request.number < 5 {
            return Answer::OurFault(Fault::Exhausted("too many open files".to_owned()));
        }
        Answer::Healthy
    });
    assert_eq!(world.probe().await, End::Finished);
    assert_eq!(world.rows(), ["responded"]);
}

#[tokio::test(start_paused = true)]
async fn a_panic_in_one_conversation_is_our_fault_and_costs_no_other_row() {
    let world = World::new(&[("a.test", 3)], |request| {
        assert!(request.path != "/1", "the test asks for this panic");
        Answer::Healthy
    });
    assert_eq!(world.probe().await, End::Finished);
    assert_eq!(world.rows(), ["responded", "prober_fault", "responded"]);
    assert_eq!(world.attempts().iter().filter(|attempt| attempt.rank == 2).count(), 3);
}
