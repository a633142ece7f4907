//! Lays rows out as indented columns, with no borders.

use census_model::text::one_line;
use comfy_table::{CellAlignment, Table, presets::NOTHING};

const CELL_CHARACTERS: usize = 400;
/// Spaces before each column.
const GAP: u16 = 2;

/// Each row is one line, however narrow the terminal, so that `grep` finds it whole. Numbers are set to the right.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| one_line(&cell, CELL_CHARACTERS))).collect();
    if rows.is_empty() {
        return String::new();
    }
    let mut table = Table::new();
    table.load_style(NOTHING).add_rows(&rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        // comfy-table makes an empty column one character wide.
        let is_empty = rows.iter().all(|row| row[index].is_empty());
        column.set_padding((if is_empty { GAP - 1 } else { GAP }, 0));
        if rows.iter().all(|row| is_number(&row[index])) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt() + "\n"
}

/// Also true of a percentage, of the dash for an unknown one, and of an empty cell.
fn is_number(cell: &str) -> bool {
    cell.chars().all(|character| character.is_ascii_digit() || ",.%-".contains(character))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_set_left_and_numbers_right_and_each_row_is_one_line() {
        let rows = [["alive", "", "1,200", "a\nb"], ["unscored", "", "7", ""]];
        let expected = "  alive       1,200  a\\nb\n  unscored        7\n";
        assert_eq!(table(rows.map(|row| row.map(String::from))), expected);
        assert_eq!(table::<2>([]), "");
    }
}
