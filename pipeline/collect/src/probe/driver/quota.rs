//! Sends a machine's request to a host that may have a quota.
//!
//! A 429 for a spent quota goes into the evidence with what was decided, and never to the machine. The request is
//! either sent again after the wait, or the attempt ends with no verdict. So no kind needs to know of quotas.

use census_model::evidence::{Exchange, HttpMethod, Observation, QuotaDecision, QuotaSpent};
use census_protocol::{
    ProbeRequest,
    quota::{QuotaRules, answer_in},
};
use tracing::info;

use super::{DriveError, Driver, HeldHost};
use crate::probe::quota::{Quota, Stake};

impl Driver<'_> {
    /// The answer that the machine is to see. `observations` gets each refusal that was waited out.
    pub(super) async fn send_within_quota(
        &mut self,
        request: &ProbeRequest,
        observations: &mut Vec<Observation>,
    ) -> Result<Exchange, DriveError> {
        let Some(rules) = self.context.quota_rules else {
            return Ok(self.send(request).await?);
        };
        let mut was_refused = false;
        loop {
            let state = self.acquire(request.url()).await;
            state.check_quota()?;
            let has_quota = state.quota.is_some();
            let exchange = self.exchange(request).await?;
            if !has_quota || !rules.refuses(request, &exchange) {
                self.stop_if_wait_is_too_long(&exchange);
                self.note_answer(&exchange, was_refused);
                return Ok(exchange);
            }
            let Some(spent) = self.note_refusal(&exchange, rules) else { return Ok(exchange) };
            // No row depends on how a session ends, so only the host's next request waits.
            if exchange.request.method == HttpMethod::Delete {
                return Ok(exchange);
            }
            if spent.decision != QuotaDecision::Repeat {
                return Err(DriveError::Quota(Box::new(spent)));
            }
            observations.push(Observation::QuotaSpent(Box::new(spent)));
            was_refused = true;
        }
    }

    fn note_answer(&mut self, exchange: &Exchange, was_refused: bool) {
        let Some(HeldHost { name, permit }) = &mut self.held else { return };
        let Some(answer) = answer_in(exchange) else { return };
        if !self.answered_by.contains(name) {
            self.answered_by.push(name.clone());
        }
        let state = permit.state();
        let quota = state.quota.get_or_insert_with(|| Box::new(Quota::new(answer)));
        quota.note_answer(was_refused);
        state.client.set_slowdown(quota.slowdown());
    }

    /// Decides what to do, and holds the host's next request back.
    fn note_refusal(&mut self, refusal: &Exchange, rules: QuotaRules) -> Option<QuotaSpent> {
        let HeldHost { name, permit } = self.held.as_mut()?;
        let stake = if !self.answered_by.contains(name) {
            Stake::Nothing
        } else if self.was_requeued {
            Stake::LastConversation
        } else {
            Stake::Conversation
        };
        let state = permit.state();
        let quota = state.quota.as_mut()?;
        let spent = quota.note_refusal(refusal.clone(), stake, rules);
        if spent.decision == QuotaDecision::GiveUp {
            info!(host = name, waited = ?spent.waited(), "the host's quota stays spent, and it is left alone");
            // The endpoints behind this one send nothing, so they need not wait.
            state.client.cancel_back_off(self.context.timing.interval);
        } else {
            info!(host = name, wait = ?spent.wait(), slowdown = quota.slowdown(), "the host's quota is spent");
            state.client.back_off(spent.wait());
            state.client.set_slowdown(quota.slowdown());
        }
        Some(spent)
    }
}
