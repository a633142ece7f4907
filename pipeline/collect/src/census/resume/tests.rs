//! The next stage for each state of a run folder.

use super::{PlanState::*, *};

fn stored(source_names: &[&str]) -> StoredFrame {
    StoredFrame {
        kind: AnyKind::default(),
        source_names: source_names.iter().map(ToString::to_string).collect(),
        has_npm_search: source_names.contains(&"search"),
        local_sources: source_names.iter().filter(|name| ["file", "search"].contains(name)).count(),
        second_reads: 0,
        file_hashes: Vec::new(),
    }
}

fn folder(frame: &StoredFrame, plan: PlanState) -> RunState {
    RunState { frame: FrameState::Stored(frame.clone()), plan, has_unfinished_walk: false }
}

fn mid_walk(state: RunState) -> RunState {
    RunState { has_unfinished_walk: true, ..state }
}

fn request(catalogue_names: &[&str], local_sources: usize) -> FrameRequest {
    FrameRequest {
        kind: None,
        names_sources: true,
        catalogue_names: catalogue_names.iter().map(ToString::to_string).collect(),
        local_sources,
        second_reads: 0,
        file_hashes: Vec::new(),
    }
}

#[test]
fn each_state_of_a_folder_has_its_next_stage() {
    let other_kind: AnyKind = "spaces".parse().unwrap();
    let empty = RunState { frame: FrameState::Missing, plan: Missing, has_unfinished_walk: false };
    let just_read = |plan| RunState { frame: FrameState::JustRead, plan, has_unfinished_walk: true };
    let of_catalogue = stored(&["registry"]);
    let of_both = stored(&["registry", "file"]);
    let of_file = stored(&["file"]);
    let of_search = stored(&["search"]);
    let of_other_kind = StoredFrame { kind: other_kind, ..stored(&["hub"]) };

    let catalogue = request(&["registry"], 0);
    let nothing = FrameRequest { names_sources: false, ..catalogue.clone() };
    let two_catalogues = request(&["registry", "docker"], 0);
    let both = request(&["registry"], 1);
    let local = request(&[], 1);
    let second_read = FrameRequest { second_reads: 1, ..catalogue.clone() };
    let other_file = FrameRequest { file_hashes: vec![Digest::of("other")], ..both.clone() };
    let default_kind = FrameRequest { kind: Some(AnyKind::default()), ..catalogue.clone() };
    let wrong_kind = ResumeError::OtherKind { run: "run".into(), stored: other_kind };

    let cases = [
        ("an empty folder", empty, &nothing, Ok(Stage::Frame)),
        ("a frame alone", folder(&of_catalogue, Missing), &catalogue, Ok(Stage::Plan)),
        ("a stale plan", folder(&of_catalogue, Stale), &catalogue, Ok(Stage::Plan)),
        ("another rule", folder(&of_catalogue, OtherRule), &catalogue, Ok(Stage::Plan)),
        ("a usable plan", folder(&of_catalogue, Usable), &catalogue, Ok(Stage::Probe)),
        ("no source is named", folder(&of_file, Usable), &nothing, Ok(Stage::Probe)),
        ("files alone are read again", folder(&of_file, Usable), &local, Ok(Stage::Frame)),
        ("files beside a catalogue are not", folder(&of_both, Usable), &both, Ok(Stage::Probe)),
        ("a search is not repeated", folder(&of_search, Usable), &local, Ok(Stage::Probe)),
        ("one more catalogue", folder(&of_catalogue, Usable), &two_catalogues, Ok(Stage::Frame)),
        ("one more file", folder(&of_catalogue, Usable), &both, Err(ResumeError::UnreadFiles)),
        ("another file", folder(&of_both, Usable), &other_file, Err(ResumeError::UnreadFiles)),
        ("one more second read", folder(&of_catalogue, Usable), &second_read, Err(ResumeError::UnreadFiles)),
        ("a walk goes on", mid_walk(folder(&of_catalogue, Missing)), &nothing, Ok(Stage::Frame)),
        ("but not once planned", mid_walk(folder(&of_catalogue, Usable)), &nothing, Ok(Stage::Probe)),
        ("even if the plan is stale", mid_walk(folder(&of_catalogue, Stale)), &nothing, Ok(Stage::Plan)),
        ("a new frame is not read twice", just_read(Stale), &local, Ok(Stage::Plan)),
        ("an unchanged frame keeps its plan", just_read(Usable), &local, Ok(Stage::Probe)),
        ("no kind is named", folder(&of_other_kind, Usable), &catalogue, Ok(Stage::Probe)),
        ("another kind is named", folder(&of_other_kind, Usable), &default_kind, Err(wrong_kind)),
    ];
    for (name, state, request, expected) in cases {
        assert_eq!(next_stage(Path::new("run"), &state, request), expected, "{name}");
    }
}
