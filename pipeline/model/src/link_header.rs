//! The `Link` header, by which a service names its next page.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("its Link header cannot be read")]
pub struct BadLink;

/// The target of `rel="next"` in a `Link` header.
pub fn next_link(header: &str) -> Result<Option<&str>, BadLink> {
    for link in header.split('<').skip(1) {
        if let Some((target, parameters)) = link.split_once('>')
            && has_next_relation(parameters)
        {
            return Ok(Some(target));
        }
    }
    // A header that cannot be read must not pass for the end of the list.
    if has_next_relation(header) {
        return Err(BadLink);
    }
    Ok(None)
}

fn has_next_relation(parameters: &str) -> bool {
    let mut pairs = parameters.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
    pairs.any(|(name, value)| {
        name.trim().eq_ignore_ascii_case("rel")
            && value.split([' ', '"']).any(|relation| relation.eq_ignore_ascii_case("next"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_link_is_found_among_others_in_any_spelling() {
        assert_eq!(next_link(r#"</a>; rel="prev", </b?x=1,2>; REL=next"#), Ok(Some("/b?x=1,2")));
        assert_eq!(next_link(r#"</b>; title="x"; rel="last next""#), Ok(Some("/b")));
        assert_eq!(next_link(r#"</next>; rel="prev""#), Ok(None));
        assert!(next_link(r#"/b; rel="next""#).is_err());
    }
}
