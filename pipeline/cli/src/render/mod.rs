//! Results as text for a terminal.

pub mod callers;
pub mod changes;
pub mod checked;
mod explanation;
mod frame;
mod life;
mod ranking;
pub mod read_back;
mod release;
mod remedy;
mod sarif;
mod stages;
mod trend;

pub use explanation::explanation;
pub use frame::frame;
pub use life::lives;
pub use ranking::costs;
pub use release::{proofs, published, release, report, site, standing, uploaded};
pub use stages::{least_time, measurements, plan, probe_summary};
pub use trend::trend;

/// Indented columns. One in which every cell starts with a digit is set to the right.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| census_model::text::one_line(&cell, 400))).collect();
    let is_number = |cell: &String| cell.chars().all(|c| c.is_ascii_digit() || ",.%-".contains(c));
    let columns: [_; N] = std::array::from_fn(|column| {
        let cells = || rows.iter().map(|row| &row[column]);
        (cells().map(|cell| cell.chars().count()).max().unwrap_or(0), cells().all(is_number))
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(columns).map(|(cell, (width, is_numeric))| {
            if is_numeric { format!("  {cell:>width$}") } else { format!("  {cell:<width$}") }
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
