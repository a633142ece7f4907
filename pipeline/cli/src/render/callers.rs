//! The result of `callers`: who calls a server, and how far they get.

use std::{cmp::Reverse, collections::BTreeMap};

use census_model::text::{counted, one_line, percent, thousands};
use census_operator::callers::{Client, Document, Field, RefusedStream, Report};

use super::table;

const ROWS_SHOWN: usize = 20;

struct Section {
    title: &'static str,
    /// The fields of the log without which the section cannot be known.
    needs: &'static [Field],
    body: fn(&Report) -> String,
}

const SECTIONS: [Section; 5] = [
    Section { title: "Methods by client", needs: &[], body: clients },
    Section { title: "How far handshakes got", needs: &[Field::RpcMethod], body: handshakes },
    Section { title: "Self-declared probes", needs: &[Field::UserAgent], body: probes },
    Section { title: "Refused stream opens", needs: &[Field::Method, Field::Accept, Field::Status], body: streams },
    Section { title: "Discovery documents", needs: &[Field::Path, Field::Status], body: documents },
];

pub fn report(report: &Report) -> String {
    let mut text = heading(report);
    for section in &SECTIONS {
        text += &format!("\n{}\n", section.title);
        if let Some(field) = section.needs.iter().find(|field| is_unknown(report, **field)) {
            text += &format!("  unknown: the log has no {field}; name its column with --column {field}=NAME\n");
            continue;
        }
        let body = (section.body)(report);
        text += if body.is_empty() { "  none\n" } else { &body };
    }
    text
}

fn is_unknown(report: &Report, field: Field) -> bool {
    let is_in_body = field == Field::RpcMethod && !report.absent_fields.contains(&Field::Body);
    report.absent_fields.contains(&field) && !is_in_body
}

fn heading(report: &Report) -> String {
    let requests = counted(report.requests, "request");
    let clients = counted(report.clients.len() as u64, "client");
    let mut text = format!("{requests} from {clients}");
    if let (Some(first), Some(last)) = (report.first, report.last) {
        text += &format!(", {} to {}", first.to_the_second(), last.to_the_second());
    }
    text += "\n";
    if report.own_requests > 0 {
        text += &format!("  {} of your own left out\n", counted(report.own_requests, "request"));
    }
    if report.untimed_requests > 0 {
        let untimed = counted(report.untimed_requests, "request");
        text += &format!("  {untimed} with no readable time, taken in the log's order; write times as RFC 3339\n");
    }
    for log in &report.logs {
        let file = one_line(&log.file, 200);
        for unreadable in &log.unreadable {
            let lines = counted(unreadable.lines, "unreadable line");
            let reason = unreadable.reason.meaning();
            text += &format!("  {file}: {lines}, the first being line {}: {reason}\n", unreadable.first_line);
        }
    }
    text
}

/// The line that follows the first [`ROWS_SHOWN`] of `total` rows.
fn rows_left_out(total: usize) -> String {
    if total <= ROWS_SHOWN {
        return String::new();
    }
    format!("  and {} more, which --json shows\n", thousands((total - ROWS_SHOWN) as u64))
}

fn busiest_first(counts: &BTreeMap<String, u64>, most: usize) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(**count));
    let mut shown = Vec::new();
    for (name, count) in counts.iter().take(most) {
        shown.push(format!("{} ({})", one_line(name, 40), thousands(**count)));
    }
    if counts.len() > most {
        shown.push("…".to_owned());
    }
    shown.join(", ")
}

fn clients(report: &Report) -> String {
    let shown: String = report.clients.iter().take(ROWS_SHOWN).map(client_lines).collect();
    shown + &rows_left_out(report.clients.len())
}

fn client_lines(client: &Client) -> String {
    let agent = one_line(&client.user_agent, 100);
    let mark = if client.is_probe { " [probe]" } else { "" };
    let requests = counted(client.requests, "request");
    let from = match client.address_hashes.as_slice() {
        [] => String::new(),
        [only] => format!(" from {only}"),
        _ => format!(" from {} addresses", thousands(client.addresses)),
    };
    format!("  {agent}{mark}: {requests}{from}\n    {}\n", busiest_first(&client.methods, 12))
}

fn handshakes(report: &Report) -> String {
    let mut rows = Vec::new();
    for (era, stages) in [("modern", &report.handshakes.modern), ("legacy", &report.handshakes.legacy)] {
        let total = stages.values().sum();
        for (stage, &count) in stages {
            rows.push([era.to_owned(), thousands(count), percent(count, total), stage.meaning().to_owned()]);
        }
    }
    let mut text = table(rows);
    if report.requests_without_opening > 0 {
        text += &format!("  {} with no opening in the log\n", counted(report.requests_without_opening, "request"));
    }
    if report.absent_fields.contains(&Field::Status) {
        text += "  the log has no status, so no request counts as refused\n";
    }
    text
}

fn probes(report: &Report) -> String {
    table([
        share_row(report.probes.requests, report.requests, "request"),
        share_row(report.probes.handshakes, report.handshakes.total(), "handshake"),
        share_row(report.probes.clients, report.clients.len() as u64, "client"),
    ])
}

fn share_row(part: u64, whole: u64, noun: &str) -> [String; 2] {
    [percent(part, whole), format!("{} of {}", thousands(part), counted(whole, noun))]
}

fn streams(report: &Report) -> String {
    let refused = report.refused_streams.iter().map(|stream| stream.requests).sum();
    let mut text = format!("  {} of {}\n", thousands(refused), counted(report.stream_opens, "open"));
    text += &table(report.refused_streams.iter().take(ROWS_SHOWN).map(stream_row));
    text + &rows_left_out(report.refused_streams.len())
}

fn stream_row(stream: &RefusedStream) -> [String; 5] {
    let note = if stream.ranked_json_higher { "it ranked JSON higher" } else { "" };
    [
        thousands(stream.requests),
        format!("HTTP {}", stream.status),
        stream.path.clone(),
        one_line(&stream.user_agent, 60),
        note.to_owned(),
    ]
}

fn documents(report: &Report) -> String {
    table(report.documents.iter().take(ROWS_SHOWN).map(document_row)) + &rows_left_out(report.documents.len())
}

fn document_row(document: &Document) -> [String; 4] {
    let mut outcome = format!("{} of {} missing", thousands(document.missing), thousands(document.requests));
    if document.refused > 0 {
        outcome += &format!(", {} refused", thousands(document.refused));
    }
    if document.unknown > 0 {
        outcome += &format!(", {} with no status", thousands(document.unknown));
    }
    [outcome, document.spelling.to_string(), document.path.clone(), busiest_first(&document.clients, 3)]
}
