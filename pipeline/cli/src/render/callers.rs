//! Who calls a server.

use std::{cmp::Reverse, collections::BTreeMap};

use census_model::text::{counted, one_line, percent, thousands};
use census_operator::callers::{Client, Field, Report};

use super::table;

const ROWS_SHOWN: usize = 20;

pub fn report(report: &Report) -> String {
    let lacks = |field| report.absent_fields.contains(&field);
    let section = |title: &str, needs: &[Field], body: String| {
        // The method can be read from the body.
        let absent = needs.iter().find(|field| lacks(**field) && (**field != Field::RpcMethod || lacks(Field::Body)));
        let unknown =
            |field| format!("  unknown: the log has no {field}; name its column with --column {field}=NAME\n");
        format!("\n{title}\n{}", absent.map_or(if body.is_empty() { "  none\n".to_owned() } else { body }, unknown))
    };
    [
        opening(report),
        section("Methods by client", &[], first_of(&report.clients, |it| it.iter().map(client).collect())),
        section("How far handshakes got", &[Field::RpcMethod], handshakes(report)),
        section("Self-declared probes", &[Field::UserAgent], probes(report)),
        section("Refused stream opens", &[Field::Method, Field::Accept, Field::Status], streams(report)),
        section("Discovery documents", &[Field::Path, Field::Status], documents(report)),
    ]
    .concat()
}

fn opening(report: &Report) -> String {
    let requests = counted(report.requests, "request");
    let clients = counted(report.clients.len() as u64, "client");
    let window =
        report.first.zip(report.last).map(|(a, b)| format!(", {} to {}", a.to_the_second(), b.to_the_second()));
    let mut text = format!("{requests} from {clients}{}\n", window.unwrap_or_default());
    if report.own_requests > 0 {
        text += &format!("  {} of your own left out\n", counted(report.own_requests, "request"));
    }
    if report.untimed_requests > 0 {
        let untimed = counted(report.untimed_requests, "request");
        text += &format!("  {untimed} with no readable time, taken in the log's order; write times as RFC 3339\n");
    }
    for (log, flaw) in report.logs.iter().flat_map(|log| log.unreadable.iter().map(move |flaw| (log, flaw))) {
        let file = one_line(&log.file, 200);
        let lines = counted(flaw.lines, "unreadable line");
        text += &format!("  {file}: {lines}, the first being line {}: {}\n", flaw.first_line, flaw.reason.meaning());
    }
    text
}

fn first_of<T>(rows: &[T], shown: impl Fn(&[T]) -> String) -> String {
    match rows.split_at(rows.len().min(ROWS_SHOWN)) {
        (first, []) => shown(first),
        (first, rest) => format!("{}  and {} more, which --json shows\n", shown(first), thousands(rest.len() as u64)),
    }
}

fn busiest_first(counts: &BTreeMap<String, u64>, most: usize) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(**count));
    let shown =
        counts.iter().take(most).map(|(name, count)| format!("{} ({})", one_line(name, 40), thousands(**count)));
    shown.chain((counts.len() > most).then(|| "…".to_owned())).collect::<Vec<_>>().join(", ")
}

fn client(client: &Client) -> String {
    let agent = one_line(&client.user_agent, 100);
    let mark = if client.is_probe { " [probe]" } else { "" };
    let from = match &client.address_hashes[..] {
        [] => String::new(),
        [only] => format!(" from {only}"),
        _ => format!(" from {} addresses", thousands(client.addresses)),
    };
    format!(
        "  {agent}{mark}: {}{from}\n    {}\n",
        counted(client.requests, "request"),
        busiest_first(&client.methods, 12)
    )
}

fn handshakes(report: &Report) -> String {
    let eras = [("modern", &report.handshakes.modern), ("legacy", &report.handshakes.legacy)];
    let rows = eras.into_iter().flat_map(|(era, stages)| {
        let total = stages.values().sum();
        stages.iter().map(move |(stage, count)| {
            [era.to_owned(), thousands(*count), percent(*count, total), stage.meaning().to_owned()]
        })
    });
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
    let probes = &report.probes;
    let shares = [
        (probes.requests, report.requests, "request"),
        (probes.handshakes, report.handshakes.total(), "handshake"),
        (probes.clients, report.clients.len() as u64, "client"),
    ];
    table(
        shares.map(|(part, whole, noun)| {
            [percent(part, whole), format!("{} of {}", thousands(part), counted(whole, noun))]
        }),
    )
}

fn streams(report: &Report) -> String {
    let refused = report.refused_streams.iter().map(|stream| stream.requests).sum();
    let rows = first_of(&report.refused_streams, |streams| {
        table(streams.iter().map(|it| {
            let note = if it.ranked_json_higher { "it ranked JSON higher" } else { "" };
            [
                thousands(it.requests),
                format!("HTTP {}", it.status),
                it.path.clone(),
                one_line(&it.user_agent, 60),
                note.to_owned(),
            ]
        }))
    });
    format!("  {} of {}\n{rows}", thousands(refused), counted(report.stream_opens, "open"))
}

fn documents(report: &Report) -> String {
    first_of(&report.documents, |documents| {
        table(documents.iter().map(|it| {
            let others =
                [(it.refused, "refused"), (it.unknown, "with no status")].into_iter().filter(|(count, _)| *count > 0);
            let others: String = others.map(|(count, what)| format!(", {} {what}", thousands(count))).collect();
            let outcome = format!("{} of {} missing{others}", thousands(it.missing), thousands(it.requests));
            [outcome, it.spelling.to_string(), it.path.clone(), busiest_first(&it.clients, 3)]
        }))
    })
}
