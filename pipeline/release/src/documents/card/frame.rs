//! The card's section on the frame: its sources, what they share, and other reads of them.

use census_model::{
    frame::FrameFigures,
    text::{counted, thousands},
};

use crate::documents::markdown::{
    Heading::{Number, Text},
    code, table, text,
};

pub(super) fn frame(frame: &FrameFigures) -> String {
    [totals(frame), sources(frame), overlap(frame), repositories(frame), second_reads(frame)].concat()
}

fn totals(frame: &FrameFigures) -> String {
    let endpoints = counted(frame.endpoints, "distinct endpoint");
    let hosts = counted(frame.hosts, "host");
    let operators = counted(frame.operators, "operator");
    let caveat = if frame.total_endpoints.is_some() { "" } else { " That is what was read, and not a total." };
    format!("The sources list {endpoints}, on {hosts} of {operators}.{caveat}\n\n")
}

fn sources(frame: &FrameFigures) -> String {
    let rows = frame.sources.iter().map(|source| {
        let mut read_state = code(source.read_state);
        if let Some(shortfall) = &source.shortfall {
            read_state += &format!(" ({})", text(shortfall));
        }
        [text(&source.name), read_state, thousands(source.rows), thousands(source.servers), thousands(source.endpoints)]
    });
    table([Text("source"), Text("read state"), Number("rows"), Number("servers"), Number("endpoints")], rows)
}

fn overlap(frame: &FrameFigures) -> String {
    let Some(overlap) = &frame.overlap else { return String::new() };
    let headings =
        [Text("both name"), Number("endpoints"), Number("repositories"), Number("packages"), Number("Smithery names")];
    let rows = overlap.iter().map(|pair| {
        [
            text(&pair.sources.join(" and ")),
            thousands(pair.endpoints),
            thousands(pair.repositories),
            thousands(pair.packages),
            thousands(pair.smithery_names),
        ]
    });
    let steps = frame.steps().map(|(count, noun)| counted(count, noun)).join(", ");
    format!(
        "Step by step: {steps}. A server that two sources list counts once in each, and its endpoint counts once.\n\n{}",
        table(headings, rows)
    )
}

fn repositories(frame: &FrameFigures) -> String {
    let Some(repositories) = frame.repositories else { return String::new() };
    format!(
        "Of {} entries that name a repository, its state is known for {}: it is absent for {} and archived for {}.\n\n",
        thousands(repositories.named),
        thousands(repositories.joined),
        thousands(repositories.absent),
        thousands(repositories.archived)
    )
}

fn second_reads(frame: &FrameFigures) -> String {
    if frame.second_reads.is_empty() {
        return String::new();
    }
    let headings = [
        Text("second read"),
        Text("of"),
        Text("read state"),
        Number("in both"),
        Number("with another version"),
        Number("only in the frame"),
        Number("only there"),
    ];
    let rows = frame.second_reads.iter().map(|read| {
        [
            text(&read.name),
            text(&read.of),
            code(read.read_state),
            thousands(read.in_both),
            thousands(read.other_version),
            thousands(read.only_in_frame),
            thousands(read.only_in_second_read),
        ]
    });
    format!("Second reads are cited beside a source, and are in no other figure.\n\n{}", table(headings, rows))
}
