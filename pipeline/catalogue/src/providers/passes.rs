//! The clean end of a list that is paged by position and states a total.
//!
//! Such a list can shift under its reader, so reaching the last page proves nothing. Only as many distinct ids as
//! the total do, and a list that comes up short is read again from its start.

use std::collections::HashSet;

use census_model::{json::Json, text::thousands};

use super::PageFault;
use crate::row::ReadRow;

const MAX_PASSES: u32 = 3;

/// The ids seen so far, and where the present pass stands.
#[derive(Debug, Default)]
pub(super) struct Passes {
    ids: HashSet<String>,
    finished: u32,
    pages_in_pass: u64,
    rows_in_pass: u64,
    /// The largest that the present pass has stated.
    total: u64,
    /// The largest that any pass has stated.
    largest_total: u64,
}

impl Passes {
    /// The number of the next page in this pass, from 1.
    pub fn next_page_number(&self) -> u64 {
        self.pages_in_pass + 1
    }

    /// The position of the next row in this pass, from 0.
    pub fn next_offset(&self) -> u64 {
        self.rows_in_pass
    }

    /// Counts one page. An empty page ends a pass whatever `is_last` says.
    pub fn add_page(&mut self, rows: &[Json<'_>], read_row: ReadRow, total: u64, is_last: bool) {
        self.largest_total = self.largest_total.max(total);
        // A few entries may go between two passes. A total that falls further is more likely a fault.
        let least_total = if self.pages_in_pass == 0 { less_drift(self.largest_total) } else { self.total };
        self.total = total.max(least_total);
        self.ids.extend(rows.iter().map(|row| id_of(*row, read_row)));
        self.pages_in_pass += 1;
        self.rows_in_pass += rows.len() as u64;
        if is_last || rows.is_empty() {
            self.finished += 1;
            self.pages_in_pass = 0;
            self.rows_in_pass = 0;
        }
    }

    pub fn distinct(&self) -> u64 {
        self.ids.len() as u64
    }

    pub fn is_over(&self) -> bool {
        let is_between_passes = self.pages_in_pass == 0 && self.finished > 0;
        is_between_passes && (self.distinct() >= self.total || self.finished == MAX_PASSES)
    }

    pub fn shortfall(&self) -> Option<String> {
        if self.distinct() >= self.total {
            return None;
        }
        let distinct = thousands(self.distinct());
        let total = thousands(self.total);
        Some(format!("{MAX_PASSES} passes gave {distinct} distinct rows of a stated total of {total}"))
    }
}

/// An unusable row is part of a total too, and its text is all the id that it has.
pub(super) fn id_of(row: Json<'_>, read_row: ReadRow) -> String {
    match read_row(row) {
        Ok(version) => version.entry.name,
        Err(_) => row.text().to_owned(),
    }
}

/// `total` less the one in a hundred that may be removed during a walk.
pub(super) fn less_drift(total: u64) -> u64 {
    total - total / 100
}

/// The total that a page with these rows states.
pub(super) fn stated_total(value: Option<Json<'_>>, rows: &[Json<'_>]) -> Result<u64, PageFault> {
    let total = stated_count(value)?;
    if total < rows.len() as u64 {
        return Err(PageFault::MoreRowsThanTotal);
    }
    Ok(total)
}

pub(super) fn stated_count(value: Option<Json<'_>>) -> Result<u64, PageFault> {
    value.and_then(Json::as_count).ok_or(PageFault::NoTotal)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Catalogue;

    #[test]
    fn a_total_that_collapses_in_a_later_pass_is_not_reached() {
        let mut passes = Passes::default();
        let read_row = Catalogue::Smithery.description().read_row;
        let row = Json::parse(r#"{"qualifiedName": "a"}"#).unwrap();
        passes.add_page(&[row], read_row, 200, true);
        while !passes.is_over() {
            passes.add_page(&[], read_row, 0, true);
        }
        assert_eq!(passes.shortfall().unwrap(), "3 passes gave 1 distinct rows of a stated total of 198");
        assert_eq!(stated_total(Json::parse("0").ok(), &[row]), Err(PageFault::MoreRowsThanTotal));
    }
}
