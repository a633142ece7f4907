//! Checks the reader and the writer against what JavaScript does, and against serde_json.

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::Value;

use super::*;

fn stringified(text: &str) -> String {
    let mut out = String::new();
    Json::parse(text).unwrap().stringify(&mut out);
    out
}

#[test]
fn writes_what_javascript_writes() {
    for (given, written) in [
        (r#"{"b":1, "2":0,"a":2,"1":0,"b":3,"01":0}"#, r#"{"1":0,"2":0,"b":3,"a":2,"01":0}"#),
        (r#"{"x":0,"4294967295":0,"4294967294":0}"#, r#"{"4294967294":0,"x":0,"4294967295":0}"#),
        ("[1.0, -0, 1e400, 1E21, 0.0000001, 12345678901234567890]", "[1,0,null,1e+21,1e-7,12345678901234567000]"),
        (r#""\ud83d \uD83D\uDD0D \u00e9 \/ \u001f \u007f\\ud800""#, "\"\\ud83d 🔍 é / \\u001f \u{7f}\\\\ud800\""),
        (r#"["a\n\"\\\t", "\\u0041", "\\\/"]"#, r#"["a\n\"\\\t","\\u0041","\\/"]"#),
        (r#"{"\u0061":1,"a":{ }}"#, r#"{"a":{}}"#),
    ] {
        assert_eq!(stringified(given), written);
    }
}

#[test]
fn refuses_what_javascript_refuses() {
    for text in
        ["", "[1,]", "{,}", r#"{"a"}"#, r#"{"a":1,}"#, "01", "1.", "-", "\"\n\"", r#""\x""#, "[1}", "1 2", "NaN"]
    {
        assert!(Json::parse(text).is_err(), "{text}");
    }
}

#[test]
fn an_error_gives_the_offset_of_the_first_bad_byte() {
    for (text, offset) in
        [("[1,]", 3), ("[1 }", 3), ("[1", 2), (" 1  2", 4), (r#"{"a" 1}"#, 5), (r#""a\u12""#, 2), ("1e+", 3)]
    {
        assert_eq!(Json::parse(text), Err(offset), "{text}");
    }
}

#[test]
fn any_nesting_parses_and_the_limit_is_exact() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(Json::parse(&nested(200_000)).unwrap().check_depth(), Err(TooDeep));
    assert_eq!(Json::parse(&nested(MAX_DEPTH + 1)).unwrap().check_depth(), Err(TooDeep));
    assert_eq!(Json::parse(&nested(MAX_DEPTH)).unwrap().check_depth(), Ok(()));
    assert_eq!(stringified(&nested(MAX_DEPTH)), nested(MAX_DEPTH));
}

#[test]
fn a_lone_surrogate_is_told_from_a_pair_and_from_an_escaped_backslash() {
    let has_lone_surrogate = |text| Json::parse(text).unwrap().has_lone_surrogate();
    assert!(has_lone_surrogate(r#"["\ud83d"]"#));
    assert!(!has_lone_surrogate(r#"["\ud83d\udd0d"]"#));
    assert!(!has_lone_surrogate(r#"["\\ud83d"]"#));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn agrees_with_serde_json_on_near_json(
        pieces in prop::collection::vec(prop::sample::select(
            &["[", "]", "{", "}", ",", ":", "\"a\"", "\"b\":", "\"é\\n]\"", "1", "-", " ", "null", "true", "\"", "\\"][..],
        ), 0..9),
    ) {
        let text = pieces.concat();
        let theirs = serde_json::from_str::<Value>(&text).ok();
        let ours = Json::parse(&text).ok().map(|_| serde_json::from_str::<Value>(&stringified(&text)).unwrap());
        prop_assert_eq!(ours, theirs);
    }
}
