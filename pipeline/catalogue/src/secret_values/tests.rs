use super::*;

fn masked(text: &str) -> String {
    mask_secret_values(text, &mut Masker::default())
}

#[test]
fn every_value_beside_or_under_a_mark_is_masked() {
    for input in [
        r#"{"isSecret":true,"value":"Bearer hush {x}"}"#,
        r#"{"default" : "a\"hush", "choices": ["hush", "é hush"], "is_secret": true}"#,
        r#"{"is\u0053ecret":"true","default":{"k":["hush"]},"placeholder":"hush"}"#,
        r#"{"value":"Bearer {t}","variables":{"t":{"default":"hush"}},"isSecret":true}"#,
        r#"{"name":"Authorization","value":"Bearer hush"}"#,
        r#"{"name":"AWS_ACCESS_KEY","default":"hush"}"#,
        r#"{"valueHint":"api_key","default":"hush"}"#,
        r#"{"variables":{"api_key":{"default":"hush"}},"env":{"GITHUB_TOKEN":"hush"}}"#,
        r#"{"name":"DATABASE","default":"postgres://me:hush@db/a","value":"--at=https://a.example/?k=hush"}"#,
    ] {
        let masked = masked(&format!(r#"{{"inputs":[{{"default":"kept"}},{input},{{"value":"kept"}}]}}"#));
        assert!(Json::parse(&masked).is_ok() && !masked.contains("hush"), "{masked}");
        assert_eq!(masked.matches("kept").count(), 2, "{masked}");
    }
    assert_eq!(masked(r#"{"isSecret":true,"default":1234}"#), r#"{"isSecret":true,"default":"MASKED-1"}"#);
}

#[test]
fn templates_and_other_values_stay() {
    for text in [
        r#"{"isSecret":true,"value":"Bearer {api_key}","default":"","choices":null,"description":"value"}"#,
        r#"{"value":"https://a.example/?k={key}","default":"git+ssh://git@a.example/b#c","has_token":true}"#,
        r#"{"isSecret":false,"default":"a","description":"\"isSecret\":true"}"#,
        r#"{"name":"a/vault-token","remotes":[{"variables":{"region":{"default":"eu"}}}]}"#,
    ] {
        assert_eq!(masked(text), text);
    }
}

#[test]
fn a_page_that_is_cut_anywhere_keeps_no_secret() {
    let page = r#"{"servers":[{"headers":[{"value":"hush\\","choices":["hush"],"isSecret":true}]}]}"#;
    for end in 0..=page.len() {
        assert!(!masked(&page[..end]).contains("hu"), "{}", &page[..end]);
    }
}
