//! The README's commands, as it has them, with the lab in place of the world.

use std::fs;

use census_lab::Calendar;

use crate::{
    harness::{repository, serve},
    trend::Lab,
};

fn page(name: &str) -> String {
    fs::read_to_string(repository().join(name)).unwrap()
}

#[test]
fn every_command_in_the_readme_works() {
    let Lab { scratch, changing, .. } = &Lab::start();
    let calendars = [serve(Calendar::start()), serve(Calendar::start())];
    let lab_settings = String::from_utf8(scratch.read("census.toml")).unwrap();
    fs::remove_file(scratch.path("census.toml")).unwrap();
    let readme = page("README.md");
    let lines = readme.split("```sh\n").skip(1).flat_map(|block| block.split("```").next().unwrap().lines());
    let mut ran = Vec::new();
    for line in lines.map(|line| line.split(" #").next().unwrap().trim()).filter(|line| *line != "cargo test") {
        if let Some(folder) = line.strip_prefix("cargo install --locked --path ") {
            assert!(page(&format!("{folder}/Cargo.toml")).contains("name = \"mcp-census\""));
            continue;
        }
        let mut arguments = line.strip_prefix("mcp-census ").or(line.strip_prefix("cargo run -- ")).unwrap().to_owned();
        if arguments.contains("did:key:…") {
            arguments = arguments.replace("did:key:…", scratch.json("did.json")["id"].as_str().unwrap());
        }
        let (code, says) = match arguments.split(' ').next().unwrap() {
            "check" => (1, "Fix: "),
            "audit" => (1, "FAILING"),
            _ => (0, ""),
        };
        scratch
            .run(&arguments.replace("https://your.server/mcp", &changing.url("steady")))
            .exits(code)
            .stdout_has(says);
        if arguments == "init" {
            let [first, second] = calendars.each_ref().map(Calendar::url);
            let template = String::from_utf8(scratch.read("census.toml")).unwrap();
            let own = &template[template.find("[publish]").unwrap()..template.find("[timestamps]").unwrap()];
            scratch
                .write("census.toml", format!("{lab_settings}{own}[timestamps]\ncalendar = ['{first}', '{second}']"));
        }
        ran.push(arguments.split(' ').next().unwrap().to_owned());
    }
    assert_eq!(ran.join(" "), "demo init run stamp site verify recheck show show check prove snapshot diff audit");
    assert!(scratch.path("release/data/results.parquet").is_file());
}

#[test]
fn every_link_between_the_pages_leads_somewhere() {
    let docs =
        repository().join("docs").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let pages =
        docs.filter(|name| name.ends_with(".md")).map(|name| ("docs/", name)).chain([("", "README.md".to_owned())]);
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|character: char| !character.is_alphanumeric() && character != '-', "")
    };
    for (folder, name) in pages {
        let text = page(&format!("{folder}{name}"));
        let targets = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for target in targets.filter(|target| !target.starts_with("https://")) {
            let (file, fragment) = target.split_once('#').unwrap_or((target, ""));
            let file = format!("{folder}{}", if file.is_empty() { &name } else { file });
            let has_heading = || page(&file).lines().any(|line| line.starts_with('#') && anchor(line) == fragment);
            assert!(repository().join(&file).exists() && (fragment.is_empty() || has_heading()), "{name}: {target}");
        }
    }
}
