//! The table `transitions`. Each row is held against the last release that attempted its endpoint.

use std::{collections::HashMap, sync::Arc};

use census_kinds::{Outcome, remote::Remote};
use census_model::{
    Method, Term, columns, files,
    row::{Era, Reading},
};
use census_release::verified::VerifiedRelease;

columns! {
    pub struct Transition {
        /// The release that found the change.
        pub release: String,
        /// The last release that attempted the endpoint before.
        pub since: String,
        /// As in `results`.
        pub endpoint: String,
        /// Its state then. Across a change of method, both sides are as the newer method grades them.
        pub state_before: String,
        /// Its state now.
        pub state_after: String,
        /// Whether it needed a credential then. Null in other kinds than `remote`.
        pub auth_before: Option<Reading>,
        /// Whether it does now.
        pub auth_after: Option<Reading>,
        /// Its era then. Null if it showed none.
        pub era_before: Option<Era>,
        /// Its era now.
        pub era_after: Option<Era>,
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Standing {
    state: Term,
    auth: Option<Reading>,
    era: Option<Era>,
}

impl Standing {
    /// `None` if it was not attempted.
    fn of(outcome: &Outcome) -> Option<Self> {
        let remote = outcome.fields::<Remote>();
        let era = match remote {
            Some(row) => row.era,
            None => outcome.row()?.served().and_then(|served| served.era),
        };
        Some(Self { state: outcome.state()?, auth: remote.map(|row| row.auth), era })
    }
}

struct LastSeen {
    release: Arc<str>,
    method: &'static Method,
    standing: Standing,
}

/// By endpoint.
#[derive(Default)]
pub(super) struct Transitions(HashMap<String, LastSeen>);

impl Transitions {
    /// Takes the releases oldest first.
    pub fn add(
        &mut self,
        release: &VerifiedRelease,
        mut write: impl FnMut(Transition) -> files::Result<()>,
    ) -> files::Result<()> {
        let id: Arc<str> = release.record().id.to_string().into();
        let method = release.compared_under();
        for row in release.compared_rows()? {
            let row = row?;
            let Some(after) = Standing::of(row.outcome()).filter(|_| !row.is_unobserved) else { continue };
            let endpoint = row.signed.endpoint();
            let last = self.0.insert(endpoint.to_owned(), LastSeen { release: id.clone(), method, standing: after });
            let Some(last) = last.filter(|last| last.method == method && last.standing != after) else { continue };
            let before = last.standing;
            write(Transition {
                release: id.to_string(),
                since: last.release.to_string(),
                endpoint: endpoint.to_owned(),
                state_before: before.state.to_string(),
                state_after: after.state.to_string(),
                auth_before: before.auth,
                auth_after: after.auth,
                era_before: before.era,
                era_after: after.era,
            })?;
        }
        Ok(())
    }
}
