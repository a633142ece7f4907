//! Finds the frozen censuses under `tests/stored/method-*/`. The README there says what a folder holds.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::harness::{Scratch, repository, unpack};

/// A scratch copy of one frozen folder.
pub struct Frozen {
    pub name: String,
    pub scratch: Scratch,
}

/// The frozen folders that have `part`, such as `run`, in the order of their names.
pub fn folders_with(part: &str) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for method in children(&repository().join("pipeline/cli/tests/stored")) {
        if method.file_name().unwrap().to_str().unwrap().starts_with("method-") {
            folders.extend(children(&method));
        }
    }
    folders.retain(|folder| folder.join(part).is_dir());
    assert!(!folders.is_empty(), "no frozen folder has {part}/");
    folders
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

impl Frozen {
    /// Prints the folder, so that the output of a failed test ends with the one that failed.
    pub fn open(folder: &Path) -> Self {
        println!("{}", folder.display());
        let scratch = Scratch::new();
        for (name, content) in scratch.files(folder.to_str().unwrap()) {
            scratch.write(&name, content);
        }
        let name = folder.file_name().unwrap().to_str().unwrap().to_owned();
        Self { name, scratch }
    }

    pub fn has(&self, path: &str) -> bool {
        self.scratch.path(path).exists()
    }

    /// The record after the release's last correction.
    pub fn newest_record(&self) -> Value {
        let mut newest = "release/record.json".to_owned();
        for number in 1.. {
            let correction = format!("release/record.v1.0.{number}.json");
            if !self.has(&correction) {
                break;
            }
            newest = correction;
        }
        self.scratch.json(&newest)
    }

    pub fn is_withdrawn(&self) -> bool {
        self.newest_record()["correction"]["scope"] == "withdrawn"
    }

    pub fn ran_packages(&self) -> bool {
        let events = self.scratch.rows("run/evidence/probe/sittings.jsonl.gz");
        events.iter().any(|event| event["sandbox"].is_object())
    }

    /// The text of each file of rows and each summary in a folder. Compression may change, so it is undone.
    pub fn texts(&self, folder: &str) -> BTreeMap<String, String> {
        let mut texts = BTreeMap::new();
        for (name, content) in self.scratch.files(folder) {
            if name.ends_with(".jsonl.gz") {
                texts.insert(name, String::from_utf8(unpack(&content)).unwrap());
            } else if name.ends_with(".json") {
                texts.insert(name, String::from_utf8(content).unwrap());
            }
        }
        texts
    }

    /// Asserts that two folders hold the same rows and summaries, and shows the first line that differs.
    #[track_caller]
    pub fn assert_same_texts(&self, found: &str, expected: &str) {
        let found = self.texts(found);
        let expected = self.texts(expected);
        assert!(!expected.is_empty());
        assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(expected.keys()), "{}", self.name);
        for (file, text) in &expected {
            for (found_line, expected_line) in found[file].lines().zip(text.lines()) {
                assert_eq!(found_line, expected_line, "{}: {file}", self.name);
            }
            assert_eq!(found[file].len(), text.len(), "{}: {file}", self.name);
        }
    }
}
