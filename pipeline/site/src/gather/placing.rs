//! Decides the band of a remote server. The points within a band come from the rubric, in `score`.
//!
//! What could not be measured is never dead: such a server gets no band, and no score.

use census_kinds::{Tone, remote::Endpoint};
use census_model::row::{Reason, State};

use crate::{
    api::Standing,
    score::{Band, RUBRIC},
};

pub(super) enum Placing {
    Measured(Band),
    /// It failed, but not often enough in a row to be dead. It is scored in the band of the dead.
    Down,
    /// It took a connection, and gave no HTTP answer. That may have been to the request for robots.txt alone.
    Silent,
    /// It needs a login by its listing's word alone. The text says what the listing has.
    Declared(&'static str),
    /// The text says why a failure does not count against it.
    Unscored(Option<&'static str>),
}

impl Placing {
    pub const HAS_TEMPLATE: Self =
        Self::Declared("its URL has a template that only a user can fill, so it was not asked");
    const HAS_SECRET: Self = Self::Declared("its listing requires a secret header, which the census never sends");

    /// `row` is `None` if the endpoint was not attempted. What was measured goes before what is declared.
    ///
    /// One row can show a server to be down, and never dead.
    pub fn of(row: Option<&Endpoint>, requires_secret: bool) -> Self {
        let Some(row) = row else {
            return if requires_secret { Self::HAS_SECRET } else { Self::Unscored(None) };
        };
        if row.state == State::Responded {
            return Self::Measured(Band::Alive);
        }
        if row.state == State::AuthRequired {
            return Self::Measured(Band::NeedsLogin);
        }
        // A secret cannot matter to a server that failed before HTTP.
        if requires_secret && row.http_status.is_some() {
            return Self::HAS_SECRET;
        }
        if is_inconclusive(row) {
            return Self::Unscored(Some("that does not show it to be dead"));
        }
        if row.had_query {
            return Self::Unscored(Some("it was asked without the query that its listing has, and may need"));
        }
        let was_connected = matches!(
            row.reason,
            Some(Reason::ConnectionLost | Reason::ReadTimeout | Reason::NotHttp | Reason::Undecodable)
        );
        if was_connected && row.http_status.is_none() { Self::Silent } else { Self::Down }
    }

    pub fn can_be_dead(&self) -> bool {
        matches!(self, Self::Down | Self::Measured(Band::Dead))
    }

    /// What to add to the row's own reason.
    pub fn remark(&self) -> Option<&'static str> {
        match *self {
            Self::Measured(_) | Self::Down => None,
            Self::Declared(why) => Some(why),
            Self::Silent => Some("robots.txt is asked for first, so the endpoint itself may never have been asked"),
            Self::Unscored(why) => why,
        }
    }

    /// The band, and the observation that gave it.
    pub fn band(&self) -> Option<(Band, &'static str)> {
        match *self {
            Self::Measured(band) => Some((band, band.meaning())),
            Self::Down | Self::Silent => Some((Band::Dead, Band::Dead.meaning())),
            Self::Declared(why) => Some((Band::NeedsLogin, why)),
            Self::Unscored(_) => None,
        }
    }

    pub fn standing(&self) -> Standing {
        match *self {
            Self::Measured(band) => Standing::new(tone_of(band), band.as_str()),
            Self::Down | Self::Silent => Standing::new(Tone::Bad, "down"),
            Self::Declared(_) => Standing {
                tone: tone_of(Band::NeedsLogin),
                word: "needs_login_as_declared".to_owned(),
                label: "Needs login, as declared".to_owned(),
            },
            Self::Unscored(_) => Standing::unscored(),
        }
    }
}

fn is_inconclusive(row: &Endpoint) -> bool {
    row.reason.is_some_and(|reason| RUBRIC.unscored_reasons.contains(&reason))
        || row.http_status.is_some_and(|status| RUBRIC.unscored_statuses.contains(&status))
        || RUBRIC.unscored_states.contains(&row.state)
}

fn tone_of(band: Band) -> Tone {
    match band {
        Band::Alive => Tone::Good,
        Band::NeedsLogin => Tone::Gated,
        Band::NotExecuted => Tone::Idle,
        Band::Dead => Tone::Bad,
    }
}
