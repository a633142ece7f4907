//! The clean end of a list that is paged by position and states a total.
//!
//! Such a list can shift under its reader, so reaching the last page proves nothing. Only distinct ids do.

use std::collections::HashSet;

use census_model::{json::Json, text::thousands};

use crate::row::ReadRow;

const MAX_PASSES: u32 = 3;

#[derive(Debug, Default)]
pub(super) struct Passes {
    ids: HashSet<String>,
    finished: u32,
    /// In the present pass.
    pub pages: u64,
    pub rows: u64,
    /// The largest that the present pass has stated.
    total: u64,
    /// The largest that any pass has.
    largest_total: u64,
}

impl Passes {
    /// An empty page ends a pass whatever `is_last` says.
    pub fn take(&mut self, rows: &[Json<'_>], read: ReadRow, total: u64, is_last: bool) {
        self.largest_total = self.largest_total.max(total);
        // A few entries may go between two passes. A total that falls further is more likely a fault.
        self.total = total.max(if self.pages == 0 { less_drift(self.largest_total) } else { self.total });
        // An unusable row is part of the total too, and its text is all the id that it has.
        self.ids.extend(rows.iter().map(|row| read(*row).map_or_else(|_| row.text().to_owned(), |row| row.entry.name)));
        (self.pages, self.rows) = (self.pages + 1, self.rows + rows.len() as u64);
        if is_last || rows.is_empty() {
            (self.finished, self.pages, self.rows) = (self.finished + 1, 0, 0);
        }
    }

    pub fn distinct(&self) -> u64 {
        self.ids.len() as u64
    }

    pub fn is_over(&self) -> bool {
        self.pages == 0 && self.finished > 0 && (self.distinct() >= self.total || self.finished == MAX_PASSES)
    }

    pub fn shortfall(&self) -> Option<String> {
        let [distinct, total] = [self.distinct(), self.total].map(thousands);
        (self.distinct() < self.total)
            .then(|| format!("{MAX_PASSES} passes gave {distinct} distinct rows of a stated total of {total}"))
    }
}

pub(super) fn less_drift(total: u64) -> u64 {
    total - total / 100
}

pub(super) fn stated_total(value: Option<Json<'_>>, rows: &[Json<'_>]) -> Result<u64, &'static str> {
    Some(stated_count(value)?)
        .filter(|total| *total >= rows.len() as u64)
        .ok_or("it has more rows than its stated total")
}

pub(super) fn stated_count(value: Option<Json<'_>>) -> Result<u64, &'static str> {
    value.and_then(Json::as_count).ok_or("the body states no total")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_total_that_collapses_in_a_later_pass_is_not_reached() {
        let mut passes = Passes::default();
        let read = super::super::smithery::read_row;
        let row = Json::parse(r#"{"qualifiedName": "a"}"#).unwrap();
        passes.take(&[row], read, 200, true);
        while !passes.is_over() {
            passes.take(&[], read, 0, true);
        }
        assert_eq!(passes.shortfall().unwrap(), "3 passes gave 1 distinct rows of a stated total of 198");
        assert!(stated_total(Json::parse("0").ok(), &[row]).is_err());
    }
}
