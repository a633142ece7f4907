//! A web filter on our side blames no server, and servers that refuse us by themselves still get their rows.

use std::time::Duration;

use census_model::evidence::Ending;

use super::world::{Answer, Request, World};
use crate::probe::engine::End;

fn world(operators: usize, script: impl Fn(&Request) -> Answer + Send + Sync + 'static) -> World {
    let hosts: Vec<_> = ('a'..='z').take(operators).map(|letter| format!("{letter}.test")).collect();
    let sizes: Vec<_> = hosts.iter().map(|host| (host.as_str(), 2)).collect();
    World::new(&sizes, script)
}

fn block_page(status: u16, request: &Request) -> Answer {
    let Request { host, path, at, .. } = request;
    Answer::Page(status, format!("Blocked: https://{host}{path} on {host}, incident {}", at.as_millis()))
}

#[tokio::test(start_paused = true)]
async fn each_kind_of_filter_stops_the_probe_and_blames_nobody() {
    let filters: [fn(&Request) -> Answer; 4] = [
        |request| block_page(403, request),
        |request| block_page(200, request),
        |_| Answer::Fail(Ending::Tls),
        |request| match request.host.as_str() {
            "portal.test" => Answer::Status(404),
            _ => Answer::Redirect("https://portal.test/"),
        },
    ];
    for filter in filters {
        let world = world(20, filter);
        let end = world.probe().await;
        assert!(matches!(&end, End::OurFault(cause) if cause.contains("20 of 20 operators")), "{end:?}");
        assert_eq!(world.rows(), ["prober_fault"; 40]);
        assert!(world.attempts().iter().all(|attempt| attempt.observations.is_empty()));
    }
}

#[tokio::test(start_paused = true)]
async fn the_next_probe_takes_everything_up_once_the_filter_is_gone() {
    let world =
        world(20, |request| if request.at.as_secs() < 100 { block_page(403, request) } else { Answer::Healthy });
    assert!(matches!(world.probe().await, End::OurFault(_)));
    tokio::time::sleep(Duration::from_secs(100)).await;
    assert_eq!(world.probe().await, End::Finished);
    assert_eq!(world.rows(), ["responded"; 40]);
}

#[tokio::test(start_paused = true)]
async fn refusals_stand_beside_a_slow_responder_among_few_operators_or_where_they_differ() {
    let worlds = [
        world(26, |request| match request.host.as_str() {
            "z.test" => Answer::Slow(Duration::from_secs(9)),
            _ => block_page(403, request),
        }),
        world(19, |request| block_page(403, request)),
        world(20, |request| Answer::Page(403, format!("Members of {} only", &request.host[..1]))),
    ];
    for world in worlds {
        assert_eq!(world.probe().await, End::Finished);
        assert_eq!(world.rows()[..38], ["forbidden"; 38]);
    }
}
