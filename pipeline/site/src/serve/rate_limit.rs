//! How often one client may ask. It may spend a minute's requests at once, and earns them back evenly.

use std::{
    net::{IpAddr, Ipv6Addr},
    num::NonZeroU32,
    time::Duration,
};

use governor::{Quota, RateLimiter, clock::Clock, middleware::NoOpMiddleware, state::keyed::HashMapStateStore};

/// While this many clients have requests to earn back, all must wait. That bounds the memory that a flood can take.
const MAX_CLIENTS: usize = 100_000;
const WAIT_WHEN_FULL: Duration = Duration::from_secs(60);

pub(super) struct RateLimit<C: Clock> {
    limiter: RateLimiter<IpAddr, HashMapStateStore<IpAddr>, C, NoOpMiddleware<C::Instant>>,
}

impl<C: Clock> RateLimit<C> {
    pub fn new(per_minute: NonZeroU32, clock: C) -> Self {
        Self { limiter: RateLimiter::hashmap_with_clock(Quota::per_minute(per_minute), clock) }
    }

    /// Counts a request, or says how long its client must wait.
    pub fn check(&self, address: IpAddr) -> Result<(), Duration> {
        if self.limiter.len() >= MAX_CLIENTS {
            self.limiter.retain_recent();
            if self.limiter.len() >= MAX_CLIENTS {
                return Err(WAIT_WHEN_FULL);
            }
        }
        let checked = self.limiter.check_key(&client_of(address));
        checked.map_err(|refusal| refusal.wait_time_from(self.limiter.clock().now()))
    }
}

/// With IPv6, one customer has a whole /64.
fn client_of(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use governor::clock::FakeRelativeClock;

    use super::*;

    #[test]
    fn each_client_has_its_own_quota_and_earns_it_back() {
        let clock = FakeRelativeClock::default();
        let limit = RateLimit::new(NonZeroU32::new(2).unwrap(), clock.clone());
        let ask = |address: &str| limit.check(address.parse().unwrap());
        assert_eq!(ask("2001:db8::1"), Ok(()));
        assert_eq!(ask("2001:db8::2"), Ok(()));

        clock.advance(Duration::from_secs(10));
        assert_eq!(ask("2001:db8::3"), Err(Duration::from_secs(20)));
        assert_eq!(ask("2001:db8:0:1::1"), Ok(()));
        assert_eq!(ask("192.0.2.1"), Ok(()));

        clock.advance(Duration::from_secs(20));
        assert_eq!(ask("2001:db8::1"), Ok(()));
        assert_eq!(ask("2001:db8::1"), Err(Duration::from_secs(30)));
    }
}
