//! The digests by which transparency logs compare their readings of a tool list: MTL/1, `mcp-tool-set-digest/1`.
//!
//! Unlike our own hashes, they count every repeat of a tool, and the order of `required`.

use std::collections::HashSet;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use census_model::{Digest, json::Json};

use crate::normal;

/// The outermost array or object is at level 1.
const MAX_LEVEL: usize = 512;
const CONTRACT_MEMBERS: [&str; 4] = ["name", "description", "inputSchema", "outputSchema"];

/// Why a list has no digest. Of several, the first here counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoDigest {
    /// An entry is no object, or has no name.
    Tool,
    /// Two tools that have extras share a name.
    Name,
    Depth,
    /// A number does not fit a double.
    Number,
    /// A string has a lone surrogate.
    Text,
}

/// The digest of names, descriptions and schemas. `entries` are those of every page.
pub fn contract(entries: &[Json<'_>]) -> Result<String, NoDigest> {
    let mut writer = Canonical::default();
    let mut tools = Vec::new();
    for entry in entries {
        let [name, description, input, output] = entry.pick(CONTRACT_MEMBERS);
        let name = name.filter(is_name).ok_or(NoDigest::Tool)?;
        writer.text += r#"{"description":"#;
        writer.write_or(description.filter(|text| text.is_string()), r#""""#);
        writer.text += r#","inputSchema":"#;
        writer.write_or(input.filter(|schema| schema.is_object()), "{}");
        writer.text += r#","name":"#;
        writer.write(name, Canonical::MEMBER_OF_TOOL);
        if let Some(output) = output.filter(|schema| schema.is_object()) {
            writer.text += r#","outputSchema":"#;
            writer.write(output, Canonical::MEMBER_OF_TOOL);
        }
        writer.text.push('}');
        tools.push((code_units(name), std::mem::take(&mut writer.text)));
    }
    tools.sort_unstable();
    let texts: Vec<_> = tools.into_iter().map(|(_, text)| text).collect();
    writer.text = format!("[{}]", texts.join(","));
    writer.digest()
}

/// The digest of all other members, such as titles and hints. `None` if no tool has any.
pub fn extras(entries: &[Json<'_>]) -> Result<Option<String>, NoDigest> {
    let mut names = HashSet::new();
    let mut tools = Vec::new();
    for entry in entries {
        let name = entry.get("name").filter(is_name).ok_or(NoDigest::Tool)?;
        let mut members = entry.sorted_members();
        members.retain(|(key, _)| !CONTRACT_MEMBERS.contains(&normal::unquoted(key)));
        if !members.is_empty() {
            let members: Vec<_> = members.iter().map(|(key, value)| format!("{key}:{}", value.text())).collect();
            tools.push(format!("{}:{{{}}}", name.text(), members.join(",")));
            names.insert(name.scalar());
        }
    }
    if names.len() < tools.len() {
        return Err(NoDigest::Name);
    }
    if tools.is_empty() {
        return Ok(None);
    }
    let document = format!(r#"{{"tools":{{{}}}}}"#, tools.join(","));
    let mut writer = Canonical::default();
    // A member counts at the level that it has in the list, which is one less than here.
    writer.write(Json::parse(&document).expect("it is made of well-formed parts"), 0);
    writer.digest().map(Some)
}

fn is_name(value: &Json<'_>) -> bool {
    value.is_string() && value.text() != r#""""#
}

fn code_units(string: Json<'_>) -> Vec<u16> {
    string.as_str().unwrap_or_default().encode_utf16().collect()
}

/// Writes other people's JSON by RFC 8785, and notes what that cannot hold.
#[derive(Default)]
struct Canonical {
    text: String,
    fault: Option<NoDigest>,
}

impl Canonical {
    const MEMBER_OF_TOOL: usize = 3;

    fn write_or(&mut self, member: Option<Json<'_>>, default: &str) {
        match member {
            Some(member) => self.write(member, Self::MEMBER_OF_TOOL),
            None => self.text += default,
        }
    }

    fn write(&mut self, value: Json<'_>, level: usize) {
        if !value.is_object() && !value.is_array() {
            self.write_scalar(value);
        } else if level > MAX_LEVEL {
            self.note(NoDigest::Depth);
        } else if value.is_object() {
            self.write_object(value, level);
        } else {
            self.write_array(value, level);
        }
    }

    fn write_object(&mut self, object: Json<'_>, level: usize) {
        let mut members = object.sorted_members();
        if !members.iter().all(|(key, _)| sorts_by_its_bytes(key)) {
            members.sort_by_cached_key(|(key, _)| Json::parse(key).map(code_units));
            if members.iter().any(|(key, _)| Json::parse(key).is_ok_and(Json::has_lone_surrogate)) {
                self.note(NoDigest::Text);
            }
        }
        self.text.push('{');
        for (index, (key, member)) in members.into_iter().enumerate() {
            if index > 0 {
                self.text.push(',');
            }
            self.text += &key;
            self.text.push(':');
            self.write(member, level + 1);
        }
        self.text.push('}');
    }

    fn write_array(&mut self, array: Json<'_>, level: usize) {
        self.text.push('[');
        for (index, item) in array.items().enumerate() {
            if index > 0 {
                self.text.push(',');
            }
            self.write(item, level + 1);
        }
        self.text.push(']');
    }

    fn write_scalar(&mut self, value: Json<'_>) {
        if value.as_number().is_some_and(f64::is_infinite) {
            self.note(NoDigest::Number);
        }
        let written = value.scalar();
        // Only a string with an escape is written anew, and only such a one can hold a lone surrogate.
        if matches!(written, std::borrow::Cow::Owned(_)) && value.has_lone_surrogate() {
            self.note(NoDigest::Text);
        }
        self.text += &written;
    }

    fn note(&mut self, fault: NoDigest) {
        self.fault = Some(self.fault.map_or(fault, |earlier| earlier.min(fault)));
    }

    fn digest(self) -> Result<String, NoDigest> {
        match self.fault {
            Some(fault) => Err(fault),
            None => Ok(format!("sha256-{}", BASE64_STANDARD.encode(Digest::of(self.text).0))),
        }
    }
}

/// True of nearly every key: it is ASCII with no escape, and has nothing that sorts before its closing quote.
fn sorts_by_its_bytes(quoted_key: &str) -> bool {
    quoted_key.bytes().all(|byte| (b'"'..=b'~').contains(&byte) && byte != b'\\')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digests(list: &str) -> (Result<String, NoDigest>, Result<Option<String>, NoDigest>) {
        let entries: Vec<_> = Json::parse(list).unwrap().items().collect();
        (contract(&entries), extras(&entries))
    }

    fn digest_of(canonical: &str) -> String {
        Canonical { text: canonical.to_owned(), fault: None }.digest().unwrap()
    }

    #[test]
    fn tools_are_cut_down_and_sorted_by_code_units_with_repeats_kept() {
        let list = r#"[{"name":"\ue000","outputSchema":[]},{"name":"😀","title":"t","description":7},
            {"name":"\ue000","inputSchema":{"a b":1.0,"a":1e21,"a!":0,"a!":"\u0041"}}]"#;
        let canonical = "[{\"description\":\"\",\"inputSchema\":{},\"name\":\"😀\"},\
            {\"description\":\"\",\"inputSchema\":{\"a\":1e+21,\"a b\":1,\"a!\":\"A\"},\"name\":\"\u{e000}\"},\
            {\"description\":\"\",\"inputSchema\":{},\"name\":\"\u{e000}\"}]";
        let extras = r#"{"tools":{"😀":{"title":"t"}}}"#;
        assert_eq!(digests(list), (Ok(digest_of(canonical)), Ok(Some(digest_of(extras)))));
        assert_eq!(digests("[]"), (Ok(digest_of("[]")), Ok(None)));
    }

    #[test]
    fn each_digest_fails_on_its_own_with_the_first_fault() {
        let deep = "[".repeat(MAX_LEVEL) + &"]".repeat(MAX_LEVEL);
        let too_deep = format!(r#"[{{"name":"a","inputSchema":{{"a":1e400,"b":{deep}}}}}]"#);
        for (list, contract, extras) in [
            (r#"[{"name":"a","description":"\ud800"},{"name":""}]"#, Some(NoDigest::Tool), Some(NoDigest::Tool)),
            (r#"[{"name":"a","title":"\ud800"}]"#, None, Some(NoDigest::Text)),
            (r#"[{"name":"a","inputSchema":{"\ud800":1e400}}]"#, Some(NoDigest::Number), None),
            (r#"[{"name":"a","title":"b"},{"name":"a","title":"c"}]"#, None, Some(NoDigest::Name)),
            (&too_deep, Some(NoDigest::Depth), None),
        ] {
            let found = digests(list);
            assert_eq!((found.0.err(), found.1.err()), (contract, extras), "{list:.80}");
        }
    }
}
