//! The card's section on the frame.

use census_model::{
    frame::{FrameFigures, RepositoryFigures},
    text::{counted, thousands},
};

use super::markup::{table, text};

pub(super) fn section(frame: &FrameFigures) -> String {
    let sources = frame.sources.iter().map(|source| {
        let shortfall = source.shortfall.as_ref().map(|why| format!(" ({})", text(why))).unwrap_or_default();
        let [rows, servers, endpoints] = [source.rows, source.servers, source.endpoints].map(thousands);
        [text(&source.name), format!("`{}`{shortfall}", source.read_state), rows, servers, endpoints]
    });
    let caveat = if frame.total_endpoints.is_some() { "" } else { " That is what was read, and not a total." };
    let [endpoints, hosts, operators] =
        [(frame.endpoints, "distinct endpoint"), (frame.hosts, "host"), (frame.operators, "operator")]
            .map(|(n, noun)| counted(n, noun));
    [
        format!("The sources list {endpoints}, on {hosts} of {operators}.{caveat}\n\n"),
        table("source|read state|rows:|servers:|endpoints:", sources),
        overlap(frame),
        frame.repositories.map(repositories).unwrap_or_default(),
        second_reads(frame),
    ]
    .concat()
}

fn overlap(frame: &FrameFigures) -> String {
    let Some(overlap) = &frame.overlap else { return String::new() };
    let pairs = overlap.iter().map(|pair| {
        let [endpoints, repositories, packages, names] =
            [pair.endpoints, pair.repositories, pair.packages, pair.smithery_names].map(thousands);
        [text(&pair.sources.join(" and ")), endpoints, repositories, packages, names]
    });
    format!(
        "Step by step: {}. A server that two sources list counts once in each, and its endpoint counts once.\n\n{}",
        frame.steps().map(|(n, noun)| counted(n, noun)).join(", "),
        table("both name|endpoints:|repositories:|packages:|Smithery names:", pairs)
    )
}

fn repositories(RepositoryFigures { named, joined, absent, archived }: RepositoryFigures) -> String {
    let [named, joined, absent, archived] = [named, joined, absent, archived].map(thousands);
    format!(
        "Of {named} entries that name a repository, its state is known for {joined}: it is absent for {absent} and \
         archived for {archived}.\n\n"
    )
}

fn second_reads(frame: &FrameFigures) -> String {
    let reads = frame.second_reads.iter().map(|read| {
        let [both, other, ours, theirs] =
            [read.in_both, read.other_version, read.only_in_frame, read.only_in_second_read].map(thousands);
        [text(&read.name), text(&read.of), format!("`{}`", read.read_state), both, other, ours, theirs]
    });
    match table("second read|of|read state|in both:|with another version:|only in the frame:|only there:", reads) {
        none if none.is_empty() => none,
        reads => format!("Second reads are cited beside a source, and are in no other figure.\n\n{reads}"),
    }
}
