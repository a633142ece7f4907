//! Proofs read back as they were written, and malformed ones are refused without harm.

use opentimestamps::{DetachedTimestampFile, op::Op as OtsOp};
use proptest::{prelude::*, test_runner::RngSeed};

use super::{encoding::Op, *};

const BITCOIN: &[u8] = b"\x00\x05\x88\x96\x0d\x73\xd7\x19\x01";
const OTHER_NOTARY: &[u8] = b"\x00\x01\x02\x03\x04\x05\x06\x07\x08";

fn ops() -> impl Strategy<Value = Op> {
    let plain = vec![OtsOp::Sha1, OtsOp::Ripemd160, OtsOp::Sha256, OtsOp::Reverse, OtsOp::Hexlify];
    prop_oneof![
        4 => prop::sample::select(plain).prop_map(Op::Standard),
        4 => prop::collection::vec(any::<u8>(), 1..40).prop_map(|bytes| Op::append(&bytes)),
        1 => Just(Op::Keccak256),
    ]
}

fn trees() -> impl Strategy<Value = Tree> {
    let attestation =
        prop_oneof![(0..1_u64 << 40).prop_map(Attestation::Bitcoin), "[a-z:/.]{0,20}".prop_map(Attestation::Pending)];
    let leaf = prop::collection::btree_set(attestation, 1..3)
        .prop_map(|attestations| Tree { attestations, ..Tree::default() });
    leaf.prop_recursive(5, 20, 3, |inner| {
        prop::collection::btree_map(ops(), inner, 1..3).prop_map(|steps| Tree { steps, ..Tree::default() })
    })
}

fn has_keccak(tree: &Tree) -> bool {
    tree.steps.iter().any(|(op, rest)| *op == Op::Keccak256 || has_keccak(rest))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

    #[test]
    fn a_proof_reads_back_and_no_damage_panics(tree in trees(), at: prop::sample::Index, byte: u8) {
        let proof = Proof::new(b"file", b"nonce", tree);
        let mut bytes = proof.to_bytes();
        prop_assert_eq!(Proof::parse(&bytes), Ok(proof));
        let at = at.index(bytes.len());
        prop_assert!(Proof::parse(&bytes[..at]).is_err());
        bytes[at] = byte;
        if let Ok(damaged) = Proof::parse(&bytes) {
            prop_assert_eq!(Proof::parse(&damaged.to_bytes()), Ok(damaged));
        }
    }

    #[test]
    fn the_crates_reader_of_whole_files_takes_any_proof_without_keccak(tree in trees()) {
        let bytes = Proof::new(b"file", b"nonce", tree.clone()).to_bytes();
        prop_assert_eq!(DetachedTimestampFile::from_reader(&bytes[..]).is_err(), has_keccak(&tree));
    }
}

#[test]
fn small_bombs_are_refused() {
    let huge_length = [&[0xff; 8][..], &[0x7f]].concat();
    let endless_number = [0xff; 20];
    for (tree, error) in [
        (vec![0xf3; 60], ProofError::TooDeep),
        (vec![0x08; 5000], ProofError::TooDeep),
        ([&[0xf0], &huge_length[..]].concat(), ProofError::BadLength),
        ([&[0xf0], &endless_number[..]].concat(), ProofError::NumberTooLarge),
        ([OTHER_NOTARY, &huge_length].concat(), ProofError::BadLength),
        ([OTHER_NOTARY, &endless_number].concat(), ProofError::NumberTooLarge),
        ([BITCOIN, &[20], &endless_number].concat(), ProofError::NumberTooLarge),
        (vec![0x42], ProofError::UnknownOp(0x42)),
    ] {
        assert_eq!(Tree::parse(&tree, &[0; 32]), Err(error));
    }
}

#[test]
fn an_attestation_has_exactly_its_stated_length() {
    let parse = |tag: &[u8], rest: &[u8]| Tree::parse(&[tag, rest].concat(), &[0; 32]).map(drop);
    assert_eq!(parse(BITCOIN, &[1, 7]), Ok(()));
    assert_eq!(parse(BITCOIN, &[0, 7]), Err(ProofError::CutShort));
    assert_eq!(parse(BITCOIN, &[2, 7, 0]), Err(ProofError::TrailingBytes));
    assert_eq!(parse(OTHER_NOTARY, &[&[20], &[0xff; 20][..]].concat()), Ok(()));
}
