//! The figures of the frame.

use census_model::{
    frame::{FrameFigures, Overlap, RepositoryFigures, SecondRead, SourceFigures, SourceFormat},
    text::{counted, thousands},
};

use super::table;

pub fn frame(frame: &FrameFigures) -> String {
    let [rows, servers, endpoints, hosts, operators] = frame.steps().map(|(n, noun)| counted(n, noun));
    let mut text = format!("Frame {}: {endpoints} on {hosts} of {operators}\n", frame.read_state);
    text += &table(frame.sources.iter().map(source));
    if let Some(overlap) = &frame.overlap {
        text += &format!("In all: {rows} > {servers} > {endpoints} > {hosts} > {operators}\n");
        text += if overlap.is_empty() { "Overlap: none\n" } else { "Overlap:\n" };
        text += &table(overlap.iter().map(shared));
    }
    if let Some(RepositoryFigures { named, joined, absent, archived }) = frame.repositories {
        let [named, joined, absent, archived] = [named, joined, absent, archived].map(thousands);
        text += &format!("Repositories: known for {joined} of the {named} entries that name one");
        text += &format!("; {absent} absent, {archived} archived\n");
    }
    text + &frame.second_reads.iter().map(second_read).collect::<String>()
}

fn source(source: &SourceFigures) -> [String; 3] {
    let lists_servers = source.format != SourceFormat::RepositoryTable;
    let urls = source.listed_urls.zip(source.templated_urls).filter(|_| lists_servers);
    let parts = [
        Some(counted(source.rows, "row")),
        lists_servers.then(|| counted(source.servers, "server")),
        urls.map(|(all, templated)| format!("{} ({} templated)", counted(all, "listed URL"), thousands(templated))),
        (source.rejected > 0).then(|| format!("{} unusable", thousands(source.rejected))),
        source.shortfall.clone(),
    ];
    [source.name.clone(), source.read_state.to_string(), parts.into_iter().flatten().collect::<Vec<_>>().join(", ")]
}

fn shared(overlap: &Overlap) -> [String; 2] {
    let counts = [
        (overlap.endpoints, "endpoint"),
        (overlap.repositories, "repository URL"),
        (overlap.packages, "package"),
        (overlap.smithery_names, "Smithery name"),
    ];
    let counts: Vec<_> = counts.into_iter().filter(|(n, _)| *n > 0).map(|(n, noun)| counted(n, noun)).collect();
    [overlap.sources.join(" and "), counts.join(", ")]
}

fn second_read(read: &SecondRead) -> String {
    let [both, other, ours, theirs] =
        [read.in_both, read.other_version, read.only_in_frame, read.only_in_second_read].map(thousands);
    format!(
        "Second read of {} in {}, {}: {both} in both ({other} with another version), {ours} only in the frame, \
         {theirs} only there\n",
        read.of, read.name, read.read_state
    )
}
