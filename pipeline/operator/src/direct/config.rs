//! The servers in an MCP client's config, as that client would reach them.

use std::cell::RefCell;

use census_catalogue::user_files::{URL_KEYS, configured_servers};
use census_model::json::Json;

use super::{Command, Filled, Remote, Target};

/// A server's name, and how to reach it or why it cannot be reached.
type Configured = (String, Result<Target, String>);

/// Each server that is not disabled. Fails if the text is no such config.
pub fn configured_targets(text: &str) -> Result<Vec<Configured>, String> {
    let targets = configured_servers(text)?.into_iter().filter_map(|(name, text)| {
        let server = Json::parse(&text).ok()?;
        let [disabled, enabled] = server.pick(["disabled", "enabled"]).map(|flag| flag.and_then(Json::as_bool));
        (disabled != Some(true) && enabled != Some(false)).then(|| (name, target(server)))
    });
    Ok(targets.collect())
}

fn target(server: Json<'_>) -> Result<Target, String> {
    let values = RefCell::new(Vec::new());
    let noted = |name: &str| {
        let is_folder = matches!(name, "workspaceFolder" | "userHome" | "HOME" | "PWD");
        variable(name).inspect(|value| values.borrow_mut().extend((!is_folder).then(|| value.clone())))
    };
    let text = |value: Json<'_>| expanded(&value.as_str().unwrap_or(value.text().into()), noted);
    let first =
        |keys: &[&str]| keys.iter().find_map(|key| server.get(key).filter(|it| it.is_string())).map(text).transpose();
    let pairs = |key| {
        let members = server.get(key).into_iter().flat_map(Json::members).filter(|(_, value)| !value.is_null());
        members.map(|(name, value)| Ok((name.into_owned(), text(value)?))).collect::<Result<Vec<_>, String>>()
    };
    if let Some(url) = first(&URL_KEYS)? {
        let starts_with_sse = first(&["type", "transport"])?.as_deref() == Some("sse");
        let remote = Remote::new(&url, pairs("headers")?)?;
        let written = URL_KEYS.iter().find_map(|key| server.string(key)).map(String::from);
        let has_variable = |written: &String| written.split('?').next().is_some_and(|place| place.contains("${"));
        let filled = Filled { url: written.filter(has_variable), values: values.take() };
        return Ok(Target::Remote(Remote { starts_with_sse, filled, ..remote }));
    }
    Ok(Target::Command(Command {
        program: first(&["command"])?.ok_or("it has neither a url nor a command")?,
        arguments: server.get("args").into_iter().flat_map(Json::items).map(text).collect::<Result<_, _>>()?,
        environment: pairs("env")?.into_iter().collect(),
        folder: first(&["cwd"])?.map(Into::into),
        filled: Filled { url: None, values: values.take() },
    }))
}

fn variable(name: &str) -> Option<String> {
    match name {
        "workspaceFolder" => Some(std::env::current_dir().ok()?.to_str()?.to_owned()),
        "userHome" => variable("HOME"),
        _ => std::env::var(name).ok(),
    }
}

/// Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}`. An editor's `${input:id}` is read from the variable `ID`.
fn expanded(mut rest: &str, variable: impl Fn(&str) -> Option<String>) -> Result<String, String> {
    let mut filled = String::new();
    while let Some((before, (inner, after))) = rest.split_once("${").and_then(|(a, b)| Some((a, b.split_once('}')?))) {
        let (name, default) = inner.split_once(":-").map_or((inner, None), |(name, default)| (name, Some(default)));
        let name = match name.strip_prefix("input:") {
            Some(id) => id.to_uppercase().replace(['-', '.'], "_"),
            None => name.strip_prefix("env:").unwrap_or(name).to_owned(),
        };
        let value =
            variable(&name).filter(|value| !value.is_empty() || default.is_none()).or(default.map(String::from));
        filled.extend([before, &value.ok_or(format!("it needs the environment variable {name}, which is not set"))?]);
        rest = after;
    }
    Ok(filled + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_variable_brings_is_neither_shown_nor_repeated() {
        let name = "CARGO_MANIFEST_DIR";
        let value = env!("CARGO_MANIFEST_DIR");
        let read = |config: String| target(Json::parse(&config).unwrap()).unwrap();
        let remote = read(format!(r#"{{"url": "https://a.example/${{{name}}}?k=v"}}"#));
        assert_eq!(remote.public_name(), format!("https://a.example/${{{name}}}"));
        assert_eq!(read(format!(r#"{{"command": "x", "args": ["--key=${{{name}}}"]}}"#)).hide(value), "MASKED");
    }

    #[test]
    fn variables_are_filled_in_each_clients_spelling() {
        let fill = |text| expanded(text, |name| (name == "MY_KEY").then(|| "k".to_owned()));
        assert_eq!(fill("${MY_KEY} ${env:MY_KEY} ${input:my-key} ${OTHER:-d} $HOME ${").unwrap(), "k k k d $HOME ${");
        assert!(fill("${OTHER}").unwrap_err().contains("variable OTHER"));
    }
}
