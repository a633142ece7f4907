//! The specimens, one file for each group.
//!
//! A specimen is a name, a sentence, the row that a census should give it, and a script that answers requests. The
//! table in `docs/lab.md` is made from this list, and a census of the corpus is checked against its rows.

/// The JSON text of an expected row.
macro_rules! row {
    ($($field:literal: $value:tt),*) => { stringify!({$($field: $value),*}) };
}

/// The row of an endpoint that ends in `state` for `reason`.
macro_rules! failed {
    ($state:literal, $reason:literal $(, $field:literal: $value:tt)*) => {
        row!("state": $state, "reason": $reason $(, $field: $value)*)
    };
}

/// The row of a server whose whole list was read: the default three tools, unless a count comes first.
macro_rules! complete_list {
    ($($field:literal: $value:tt),*) => { complete_list!(3 tools $(, $field: $value)*) };
    ($count:literal tools $(, $field:literal: $value:tt)*) => {
        row!(
            "state": "RESPONDED", "reason": null, "tools_list_status": "ok", "tools_complete": true, "n_tools": $count
            $(, $field: $value)*
        )
    };
}

/// The row of a server that responded but whose list was not read to the end.
macro_rules! incomplete_list {
    ($status:literal, $count:tt) => {
        row!("state": "RESPONDED", "tools_list_status": $status, "tools_complete": false, "n_tools": $count)
    };
}

mod encodings;
mod eras;
mod framing;
mod http_sse;
mod limits;
mod network;
mod not_mcp;
mod redirects;
mod refusals;
mod robots;
mod sessions;
mod signatures;
mod streams;
mod tool_lists;
mod versions;

use std::sync::LazyLock;

use crate::corpus::specimen::Specimen;

/// Every specimen, group by group.
pub fn specimens() -> &'static [Specimen] {
    static ALL: LazyLock<Vec<Specimen>> = LazyLock::new(|| {
        let groups = [
            eras::all(),
            versions::all(),
            sessions::all(),
            streams::all(),
            http_sse::all(),
            framing::all(),
            encodings::all(),
            tool_lists::all(),
            limits::all(),
            refusals::all(),
            signatures::all(),
            not_mcp::all(),
            redirects::all(),
            robots::all(),
            network::all(),
        ];
        groups.into_iter().flatten().collect()
    });
    &ALL
}
