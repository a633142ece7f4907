//! What must hold of every kind in the list, a new one included.

use std::collections::BTreeSet;

use census_model::{Method, Vocabulary as _, columns::ColumnType, vocabulary};

use crate::ALL;

#[test]
fn names_are_distinct() {
    let names: BTreeSet<_> = ALL.iter().map(|kind| kind.name).collect();
    assert_eq!(names.len(), ALL.len());
}

#[test]
fn methods_are_numbered_in_rising_order() {
    for kind in ALL {
        assert!(!kind.methods.is_empty(), "{kind}");
        assert!(kind.methods.is_sorted_by(|earlier, later| earlier.version < later.version), "{kind}");
    }
}

#[test]
fn every_column_is_explained_and_has_a_name_of_its_own() {
    for kind in ALL {
        let mut names = BTreeSet::new();
        for column in kind.columns() {
            assert!(!column.about.is_empty(), "{kind}: {}", column.name);
            assert!(names.insert(column.name), "{kind}: {}", column.name);
        }
        assert!(!kind.states().is_empty(), "{kind}");
    }
}

#[test]
fn only_flags_and_closed_vocabularies_are_counted() {
    for kind in ALL {
        let columns = kind.columns();
        for name in kind.counted_columns() {
            let column = columns.iter().find(|column| column.name == *name).unwrap();
            assert!(column.holds == ColumnType::Flag || !column.words.is_empty(), "{kind}: {name}");
        }
    }
}

#[test]
fn a_word_exists_from_the_method_that_added_it() {
    const SECOND: &Method = &Method { version: 2, ..*Method::V1 };
    vocabulary! {
        /// Two states.
        State {
            Old = "OLD": "the first method has it",
            New = "NEW": "the second added it" since SECOND,
        }
    }
    let known_to = |method: &Method| State::terms().into_iter().filter(|term| method.includes(term.since)).count();
    assert_eq!([known_to(Method::V1), known_to(SECOND)], [1, 2]);
}
