use proptest::{
    collection::btree_map,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

use super::{Measure::*, *};

fn points(band: Band, observed: &[(Measure, u64)]) -> Vec<i64> {
    RUBRIC.points(band, "", &observed.iter().copied().collect()).iter().map(|point| point.points).collect()
}

#[test]
fn worked_examples() {
    let well_kept = [(Licence, 1), (Stars, 1234), (Archived, 0), (DaysSincePush, 90), (OpenRepository, 1)];
    let served = [(Tools, 30), (Tokens, 2399), (HandshakeMs, 799)];
    assert_eq!(points(Band::Alive, &[&served[..], &well_kept].concat()), [74, 6, -2, 3, 2, 3, 3]);
    assert_eq!(points(Band::Alive, &[(Tools, 31), (Tokens, 799), (HandshakeMs, 800)]), [74, 3, 1]);
    assert_eq!(
        points(Band::Alive, &[(Tools, 81), (Tokens, 90_000), (HandshakeMs, 2000), (Archived, 1)]),
        [74, -2, -12, -8, 12]
    );
    assert_eq!(points(Band::NeedsLogin, &well_kept), [46, 2, 3, 3]);
    assert_eq!(
        points(Band::NotExecuted, &[(PackageExists, 1), (DaysSincePush, 121), (Description, 1), (Stars, 9)]),
        [20, 8, 3, 2]
    );
    assert_eq!(points(Band::NotExecuted, &[&well_kept[..], &[(PackageExists, 1)]].concat()), [20, 8, 6, 3, 3, -1]);
    assert_eq!(points(Band::Dead, &[(Stars, 200_000), (OpenRepository, 1)]), [3, 4, 1]);
}

#[test]
fn a_gap_is_between_ranks_and_a_tie_makes_none() {
    let server = |stars, score| movers::Ranked { stars, score };
    assert_eq!(movers::gaps(&[server(900, 3), server(50, 46), server(1, 80)]), [-2, 0, 2]);
    assert_eq!(movers::gaps(&[server(5, 80); 40]), [0; 40]);
    let same_score: Vec<_> = (0..40).map(|stars| server(stars, 90)).collect();
    assert_eq!(movers::gaps(&same_score), [0; 40]);
}

fn observations() -> impl Strategy<Value = Observations> {
    btree_map(select(Measure::ALL), prop_oneof![0..2_u64, 0..3000_u64, any::<u64>()], 0..=Measure::ALL.len())
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 2000,
        ..Config::default()
    })]

    #[test]
    fn bands_never_overlap(one in observations(), other in observations()) {
        let score = |band, observed| RUBRIC.points(band, "", observed).iter().map(|point| point.points).sum::<i64>();
        for pair in Band::ALL.windows(2) {
            prop_assert!(score(pair[0], &one) > score(pair[1], &other));
        }
    }
}
