//! What the site makes of all the releases of one kind, as they come. It is kept in the cache from night to night.

use census_kinds::{AnyKind, Ranking};
use census_model::files;
use census_release::verified::{CachedView, Keep, VerifiedRelease, View};
use census_trend::{TrendBuilder, life::LivesBuilder};
use serde::{Deserialize, Serialize};

use super::{failures::EarlierFailures, history::HistoryBuilder, opted_out::StandingRefusals, uptime::Uptimes};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct SeriesView {
    /// For a kind that is ranked by score.
    pub trend: Option<TrendBuilder>,
    /// For one that is ranked by life.
    #[serde(skip)]
    pub lives: Option<LivesBuilder>,
    pub histories: HistoryBuilder,
    pub uptimes: Uptimes,
    pub failures: EarlierFailures,
    pub refusals: StandingRefusals,
    pub notes_on_methods: Vec<String>,
}

impl SeriesView {
    pub fn of(kind: AnyKind) -> Self {
        match kind.ranking {
            Ranking::Score => Self { trend: Some(TrendBuilder::default()), ..Self::default() },
            Ranking::Life => Self { lives: Some(LivesBuilder::default()), ..Self::default() },
            Ranking::State => Self::default(),
        }
    }
}

impl View for SeriesView {
    fn keep(&self) -> Keep {
        let keep = self.trend.as_ref().map(View::keep).or(self.lives.as_ref().map(View::keep));
        Keep { briefs: true, ..keep.unwrap_or_default() }
    }

    fn add(&mut self, release: &VerifiedRelease) -> files::Result<()> {
        if let Some(trend) = &mut self.trend {
            trend.add(release)?;
        }
        if let Some(lives) = &mut self.lives {
            lives.add(release)?;
        }
        let rows: Vec<_> = release.compared_rows()?.collect::<files::Result<_>>()?;
        self.histories.add(release, &rows);
        self.uptimes.add(release, &rows);
        self.failures.add(release, &rows);
        rows.iter().for_each(|row| self.refusals.add(&row.signed));
        self.notes_on_methods.extend(release.note_on_method());
        Ok(())
    }
}

impl CachedView for SeriesView {
    const NAME: &str = "site";

    /// A life state is judged from all of a package's runs at once.
    fn can_be_cached(&self) -> bool {
        self.lives.is_none()
    }
}
