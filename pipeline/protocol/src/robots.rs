//! Fetches an origin's robots.txt, and says what it permits (RFC 9309).
//!
//! One reading serves many attempts, so it is a machine of its own, and attempts cite it in their evidence.

use std::time::Duration;

use census_model::{
    Method,
    evidence::Exchange,
    row::{Reason, Skip},
};
use texting_robots::Robot;
use url::{Origin, Url};

use crate::{
    AccessPolicy, Input, Machine, Need, ProbeRequest, Step,
    guarded::{Checks, GuardedRequest, RequestEnd},
    policy::Blocked,
    redirect::RedirectPolicy,
    reply::failure_reason,
    retry::retry_after,
    signatures,
    stream::{BYTE_ORDER_MARK, Shape},
};

const PRODUCT_TOKEN: &str = "mcp-census";

/// What came of asking an origin for its rules.
#[derive(Debug)]
pub struct Robots(Reading);

#[derive(Debug)]
enum Reading {
    NoRules,
    Rules(Robot),
    /// With the wait that the server asked for.
    Unavailable(Duration),
    /// The hosting platform says that nothing runs here.
    HostingStopped {
        status: Option<u16>,
        wait: Duration,
    },
    Failed(Reason),
    NotObserved,
}

impl Robots {
    /// For a server that its own user asked about. robots.txt speaks to crawlers.
    pub const NOT_ASKED: Self = Self(Reading::NoRules);

    /// Whether this answer serves for the rest of the run.
    pub fn is_settled(&self) -> bool {
        matches!(self.0, Reading::NoRules | Reading::Rules(_))
    }

    /// The least wait before asking again, if the reading failed in a way that may pass.
    pub(crate) fn second_try(&self) -> Option<Duration> {
        match self.0 {
            Reading::Unavailable(wait) | Reading::HostingStopped { wait, .. } => Some(wait),
            Reading::Failed(_) => Some(Duration::ZERO),
            _ => None,
        }
    }

    /// Why a census would not attempt this URL, if these rules are why.
    pub fn skip_reason(&self, url: &Url) -> Option<Skip> {
        match self.permits(url) {
            Err(Blocked::Skip(skip)) => Some(skip),
            _ => None,
        }
    }

    pub(crate) fn permits(&self, url: &Url) -> Result<(), Blocked> {
        match &self.0 {
            Reading::NoRules => Ok(()),
            Reading::Rules(rules) if rules.allowed(&normalize_escapes(url.as_str())) => Ok(()),
            Reading::Rules(_) => Err(Blocked::Skip(Skip::RobotsDisallow)),
            Reading::Unavailable(_) => Err(Blocked::Skip(Skip::RobotsUnavailable)),
            Reading::HostingStopped { status, .. } => Err(Blocked::HostingStopped { status: *status }),
            Reading::Failed(reason) => Err(Blocked::Failed(*reason)),
            Reading::NotObserved => Err(Blocked::Skip(Skip::NotObserved)),
        }
    }
}

/// Reads the robots.txt of an origin whose host has passed the policy.
pub struct RobotsFetch<'a> {
    origin: Origin,
    method: &'static Method,
    guarded: GuardedRequest<'a>,
}

impl<'a> RobotsFetch<'a> {
    pub fn new(url: &Url, policy: &'a AccessPolicy) -> Self {
        let redirects = RedirectPolicy::anywhere(policy.method().limits.robots_redirects);
        let mut guarded = GuardedRequest::new(policy, Checks::LookupOnly, ProbeRequest::robots(url), redirects);
        // If the origin is a Space, it is being asked because it runs.
        guarded.allow_awake_space();
        Self { origin: url.origin(), method: policy.method(), guarded }
    }

    fn reading_of(&self, end: RequestEnd<'_>) -> Reading {
        match end {
            RequestEnd::Answered(exchange) | RequestEnd::RateLimited(exchange) => self.read_answer(exchange),
            RequestEnd::Blocked { cause: Blocked::Skip(Skip::HostRateLimited), second_try } => {
                Reading::Unavailable(second_try.unwrap_or_default())
            }
            // The RFC lets a crawler take a file that redirects out of its reach as absent.
            RequestEnd::RedirectNotFollowed(..) | RequestEnd::Blocked { .. } | RequestEnd::Abandoned => {
                Reading::NoRules
            }
        }
    }

    fn read_answer(&self, exchange: &Exchange) -> Reading {
        match exchange.status {
            Some(429 | 500..) => return self.read_unavailable(exchange),
            // Whoever wrote it, a 4xx lets the endpoint be asked, and its own answer says more.
            Some(300..) => return Reading::NoRules,
            _ => {}
        }
        let body = exchange.received.body.text();
        // Many servers answer every path with their home page or their event stream.
        if exchange.has_content_type("text/event-stream") || Shape::of(body.as_bytes()) == Some(Shape::Markup) {
            return Reading::NoRules;
        }
        match failure_reason(exchange.received.ending) {
            None => match Robot::new(PRODUCT_TOKEN, normalize_rules(&body).as_bytes()) {
                Ok(rules) => Reading::Rules(rules),
                Err(_) => Reading::Unavailable(Duration::ZERO),
            },
            Some(_) if exchange.has_content_type("text/html") => Reading::NoRules,
            Some(Reason::Undecodable | Reason::TooLarge) => Reading::Unavailable(Duration::ZERO),
            Some(reason) if self.is_at_own_origin() => Reading::Failed(reason),
            // Another origin's failure is no verdict on this one.
            Some(_) => Reading::NoRules,
        }
    }

    /// A stopped deployment speaks for the whole origin. A bot wall does not: owners often exempt the endpoint from it.
    fn read_unavailable(&self, exchange: &Exchange) -> Reading {
        let wait = retry_after(exchange, self.method).unwrap_or_default();
        let is_stopped = signatures::reason_for(exchange, self.method) == Some(Reason::HostingStopped);
        if is_stopped && self.is_at_own_origin() {
            return Reading::HostingStopped { status: exchange.status, wait };
        }
        Reading::Unavailable(wait)
    }

    fn is_at_own_origin(&self) -> bool {
        self.guarded.request().url.origin() == self.origin
    }
}

impl Machine for RobotsFetch<'_> {
    type Outcome = Robots;

    fn start(&mut self) -> Step<Robots> {
        // The attempt that needs these rules has checked the origin. Only the target of a redirect is checked here.
        Step::Need(Need::Send(self.guarded.request().clone()))
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Robots> {
        match self.guarded.advance(input) {
            Step::Need(need) => Step::Need(need),
            Step::Done(end) => Step::Done(Robots(self.reading_of(end))),
        }
    }

    fn abandon(&mut self) -> Robots {
        Robots(Reading::NotObserved)
    }
}

/// Rewrites what the parser would read otherwise than RFC 9309 does.
fn normalize_rules(text: &str) -> String {
    let lines = text.trim_start_matches(BYTE_ORDER_MARK).split(['\r', '\n']);
    let mut kept = Vec::new();
    // Rules before the first group apply to nobody.
    for line in lines.skip_while(|line| !is_user_agent_line(line)) {
        match line.split_once('/') {
            // Operators copy `mcp-census/0.1` from their logs, and mean us.
            Some((without_version, _)) if is_user_agent_line(line) => kept.push(without_version),
            _ => kept.push(line),
        }
    }
    normalize_escapes(&kept.join("\n"))
}

fn is_user_agent_line(line: &str) -> bool {
    line.split_once(':').is_some_and(|(field, _)| field.trim().eq_ignore_ascii_case("user-agent"))
}

/// `%6D` and `m` are one path, and so are `%2f` and `%2F`.
fn normalize_escapes(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut normal = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let Some(byte) = leading_hex_byte(piece) else {
            normal.push('%');
            normal.push_str(piece);
            continue;
        };
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            normal.push(char::from(byte));
        } else {
            normal.push_str(&format!("%{byte:02X}"));
        }
        normal.push_str(&piece[2..]);
    }
    normal
}

fn leading_hex_byte(text: &str) -> Option<u8> {
    let digits = text.get(..2)?;
    // `from_str_radix` would also take a sign.
    if !digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return None;
    }
    u8::from_str_radix(digits, 16).ok()
}
