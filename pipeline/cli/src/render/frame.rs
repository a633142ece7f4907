//! The figures of the frame, for `frame`, `run` and `show`.

use census_model::{
    frame::{FrameFigures, Overlap, RepositoryFigures, SecondRead, SourceFigures, SourceFormat},
    text::{counted, thousands},
};

use super::table;

pub fn frame(frame: &FrameFigures) -> String {
    let mut text = format!(
        "Frame {}: {} on {} of {}\n",
        frame.read_state,
        counted(frame.endpoints, "endpoint"),
        counted(frame.hosts, "host"),
        counted(frame.operators, "operator")
    );
    text += &table(frame.sources.iter().map(source_row));
    if let Some(overlap) = &frame.overlap {
        let steps = frame.steps().map(|(count, noun)| counted(count, noun));
        text += &format!("In all: {}\n", steps.join(" > "));
        text += if overlap.is_empty() { "Overlap: none\n" } else { "Overlap:\n" };
        text += &table(overlap.iter().map(overlap_row));
    }
    if let Some(figures) = &frame.repositories {
        text += &repositories(figures);
    }
    for read in &frame.second_reads {
        text += &second_read(read);
    }
    text
}

fn source_row(source: &SourceFigures) -> [String; 3] {
    let mut parts = vec![counted(source.rows, "row")];
    // A table of repositories lists no servers.
    if source.format != SourceFormat::RepositoryTable {
        parts.push(counted(source.servers, "server"));
        if let (Some(listed), Some(templated)) = (source.listed_urls, source.templated_urls) {
            parts.push(format!("{} ({} templated)", counted(listed, "listed URL"), thousands(templated)));
        }
    }
    if source.rejected > 0 {
        parts.push(format!("{} unusable", thousands(source.rejected)));
    }
    if let Some(shortfall) = &source.shortfall {
        parts.push(shortfall.clone());
    }
    [source.name.clone(), source.read_state.to_string(), parts.join(", ")]
}

fn overlap_row(overlap: &Overlap) -> [String; 2] {
    let mut shared = Vec::new();
    for (count, noun) in [
        (overlap.endpoints, "endpoint"),
        (overlap.repositories, "repository URL"),
        (overlap.packages, "package"),
        (overlap.smithery_names, "Smithery name"),
    ] {
        if count > 0 {
            shared.push(counted(count, noun));
        }
    }
    [overlap.sources.join(" and "), shared.join(", ")]
}

fn repositories(figures: &RepositoryFigures) -> String {
    format!(
        "Repositories: known for {} of the {} entries that name one; {} absent, {} archived\n",
        thousands(figures.joined),
        thousands(figures.named),
        thousands(figures.absent),
        thousands(figures.archived)
    )
}

fn second_read(read: &SecondRead) -> String {
    format!(
        "Second read of {} in {}, {}: {} in both ({} with another version), {} only in the frame, {} only there\n",
        read.of,
        read.name,
        read.read_state,
        thousands(read.in_both),
        thousands(read.other_version),
        thousands(read.only_in_frame),
        thousands(read.only_in_second_read)
    )
}
