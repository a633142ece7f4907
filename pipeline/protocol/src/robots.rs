//! Fetching an origin's robots.txt, and what it permits (RFC 9309).

use std::time::Duration;

use census_model::{
    evidence::Exchange,
    row::{Reason, Skip},
};
use texting_robots::Robot;
use url::Url;

use crate::{
    AccessPolicy, Ask, Input, Machine, Need, Step,
    policy::Barred,
    redirect,
    refusal::{Manners, Patience, retry_after},
    reply,
    stream::{BYTE_ORDER_MARK, Shape},
};

const PRODUCT_TOKEN: &str = "mcp-census";

/// What came of asking an origin for its rules.
#[derive(Debug)]
pub struct Robots(Ruling);

#[derive(Debug)]
enum Ruling {
    NoRules,
    Rules(Robot),
    /// With the wait that the server asked for.
    Unavailable(Duration),
    Failed(Reason),
    NotObserved,
}

impl Robots {
    /// For a server that its own user asked about. robots.txt speaks to crawlers.
    pub const NOT_ASKED: Self = Self(Ruling::NoRules);

    /// Whether this answer serves for the rest of the run.
    pub fn is_settled(&self) -> bool {
        matches!(self.0, Ruling::NoRules | Ruling::Rules(_))
    }

    /// The least wait before asking again, if the answer is not settled.
    pub(crate) fn wait(&self) -> Option<Duration> {
        match self.0 {
            Ruling::Unavailable(wait) => Some(wait),
            Ruling::Failed(_) => Some(Duration::ZERO),
            _ => None,
        }
    }

    /// Why a census would not attempt this URL, if these rules are why.
    pub fn bars(&self, url: &Url) -> Option<Skip> {
        if let Err(Barred::Skip(skip)) = self.permits(url) { Some(skip) } else { None }
    }

    pub(crate) fn permits(&self, url: &Url) -> Result<(), Barred> {
        match &self.0 {
            Ruling::Rules(rules) if !rules.allowed(&without_needless_escapes(url.as_str())) => {
                Err(Barred::Skip(Skip::RobotsDisallow))
            }
            Ruling::NoRules | Ruling::Rules(_) => Ok(()),
            Ruling::Unavailable(_) => Err(Barred::Skip(Skip::RobotsUnavailable)),
            Ruling::Failed(reason) => Err(Barred::Failed(*reason)),
            Ruling::NotObserved => Err(Barred::Skip(Skip::NotObserved)),
        }
    }
}

/// Reads the robots.txt of an origin whose host has passed the policy.
pub struct RobotsFetch<'a> {
    policy: &'a AccessPolicy,
    origin: url::Origin,
    ask: Ask,
    redirects: u8,
    patience: Patience,
}

impl<'a> RobotsFetch<'a> {
    pub fn new(url: &Url, policy: &'a AccessPolicy) -> Self {
        Self { policy, origin: url.origin(), ask: Ask::robots(url), redirects: 0, patience: Patience::default() }
    }

    fn after(&mut self, exchange: &Exchange) -> Step<Robots> {
        if self.patience.judge(exchange, self.policy.method()) == Manners::Retry {
            return self.start();
        }
        match redirect::target(&self.ask.url, exchange) {
            Some(Ok(to)) if self.redirects < self.policy.method().limits.robots_redirects && self.may_follow(&to) => {
                self.redirects += 1;
                self.ask.url = to.clone();
                Step::Need(Need::Lookup(to))
            }
            Some(_) => Step::Done(Robots(Ruling::NoRules)),
            None => Step::Done(Robots(self.ruling(exchange))),
        }
    }

    /// A Space that is being asked is awake already.
    fn may_follow(&self, to: &Url) -> bool {
        self.policy.refuses(to).is_none_or(|skip| skip == Skip::HfSpace && to.origin() == self.origin)
    }

    fn ruling(&self, exchange: &Exchange) -> Ruling {
        let body = exchange.received.body.text();
        let is_something_else =
            exchange.has_content_type("text/event-stream") || Shape::of(body.as_bytes()) == Some(Shape::Markup);
        match (exchange.status, reply::failure(exchange.received.ending)) {
            (Some(429 | 500..), _) => Ruling::Unavailable(retry_after(exchange).unwrap_or_default()),
            (Some(300..), _) => Ruling::NoRules,
            _ if is_something_else => Ruling::NoRules,
            (_, Some(_)) if exchange.has_content_type("text/html") => Ruling::NoRules,
            (_, Some(Reason::Undecodable | Reason::TooLarge)) => Ruling::Unavailable(Duration::ZERO),
            (_, Some(reason)) if self.ask.url.origin() == self.origin => Ruling::Failed(reason),
            (_, Some(_)) => Ruling::NoRules,
            (_, None) => Robot::new(PRODUCT_TOKEN, as_the_rfc_reads(&body).as_bytes())
                .map_or(Ruling::Unavailable(Duration::ZERO), Ruling::Rules),
        }
    }
}

/// Mends what the parser reads otherwise than RFC 9309 does.
fn as_the_rfc_reads(rules: &str) -> String {
    let is_agent =
        |line: &str| line.split_once(':').is_some_and(|(field, _)| field.trim().eq_ignore_ascii_case("user-agent"));
    let in_groups = rules.trim_start_matches(BYTE_ORDER_MARK).split(['\r', '\n']).skip_while(|line| !is_agent(line));
    // Operators copy `mcp-census/0.1` from their logs, and mean us.
    let lines = in_groups.map(|line| if is_agent(line) { line.split('/').next().unwrap_or(line) } else { line });
    without_needless_escapes(&lines.collect::<Vec<_>>().join("\n"))
}

/// `%6D` and `m` are one path, and so are `%2f` and `%2F`.
fn without_needless_escapes(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let digits = piece.get(..2).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        plain += &match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => {
                format!("{}{}", char::from(byte), &piece[2..])
            }
            Some(byte) => format!("%{byte:02X}{}", &piece[2..]),
            None => format!("%{piece}"),
        };
    }
    plain
}

impl Machine for RobotsFetch<'_> {
    type Outcome = Robots;

    fn start(&mut self) -> Step<Robots> {
        Step::Need(Need::Send(self.ask.clone()))
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Robots> {
        match input {
            Input::Exchange(exchange) => self.after(exchange),
            Input::Lookup(lookup) if self.policy.judge(lookup).is_ok() => self.start(),
            Input::HostStopped(cause) => {
                Step::Done(Robots(Ruling::Unavailable(retry_after(cause).unwrap_or_default())))
            }
            _ => Step::Done(Robots(Ruling::NoRules)),
        }
    }

    fn abandon(&mut self) -> Robots {
        Robots(Ruling::NotObserved)
    }
}
