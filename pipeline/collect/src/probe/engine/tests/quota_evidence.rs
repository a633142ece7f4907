//! What replay makes of the evidence of a quota: as it was gathered, altered, and under another method.

use census_model::{
    Method,
    evidence::{Attempt, Cause, Observation, QuotaDecision, QuotaSpent},
};

use super::{
    quotas::{bare, closed},
    world::{Answer, World},
};

/// Applies `change` to each spent quota that has this decision.
fn altering(decision: QuotaDecision, change: fn(&mut QuotaSpent)) -> impl Fn(&mut Attempt) {
    move |attempt| {
        for observation in &mut attempt.observations {
            if let Observation::QuotaSpent(spent) = observation
                && spent.decision == decision
            {
                change(spent);
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_decision_that_does_not_follow_from_its_cause_fails_replay() {
    use QuotaDecision::{GiveUp, Repeat, Requeue, TurnAway};
    let world = World::new(&[("gate.test", 4)], closed(4, u64::MAX, bare)).under(Method::V2);
    world.probe().await;
    assert_eq!(world.replayed(Method::V2, |_| {}).unwrap(), world.rows());

    let forgeries = [
        (altering(Repeat, |spent| spent.refusal.status = Some(500)), "claims a spent quota"),
        (altering(Requeue, |spent| spent.earlier_answer.status = 429), "claims a spent quota"),
        (altering(GiveUp, |spent| spent.earlier_answer.url = "https://gate.test/robots.txt".into()), "claims a spent"),
        (altering(TurnAway, |spent| spent.earlier_answer.url = "https://other.test/0".into()), "claims a spent"),
        (altering(Repeat, |spent| spent.wait_ms -= 1), "decision repeat does not follow"),
        (altering(Repeat, |spent| spent.wait_ms += 1000), "before the wait for a quota was over"),
        (altering(Requeue, |spent| spent.decision = GiveUp), "decision give_up does not follow"),
        (altering(GiveUp, |spent| spent.decision = Requeue), "decision requeue does not follow"),
        (altering(TurnAway, |spent| spent.waited_ms = 0), "decision turn_away does not follow"),
        (altering(Requeue, |spent| spent.refusal.request.body = None), "is not what the conversation asks for"),
    ];
    for (forge, complaint) in forgeries {
        let error = world.replayed(Method::V2, forge).unwrap_err().to_string();
        assert!(error.contains(complaint), "{complaint}: {error}");
    }
    let error = world.replayed(Method::V2, |attempt| attempt.cause = Cause::Requeued).unwrap_err();
    assert!(error.to_string().contains("claims the cause requeued"), "{error}");
}

#[tokio::test(start_paused = true)]
async fn a_regrade_takes_the_blame_off_an_endpoint_that_met_a_spent_quota() {
    let gate = closed(3, u64::MAX, || Answer::RetryAfter(120));
    let world = World::new(&[("gate.test", 3), ("list.test", 1), ("shut.test", 1)], move |request| {
        let is_refused = request.host == "shut.test" || (request.host == "list.test" && request.lists_tools);
        if is_refused && !request.is_robots() { Answer::RetryAfter(120) } else { gate(request) }
    });
    world.probe().await;
    let left = "host_rate_limited";
    assert_eq!(
        world.replayed(Method::V1, |_| {}).unwrap(),
        ["responded", "rate_limited", left, "responded", "rate_limited"]
    );
    assert_eq!(world.replayed(Method::V2, |_| {}).unwrap(), ["responded", left, left, left, "rate_limited"]);
}
