//! The dataset card: the record as a short report.

use census_model::{
    Kind,
    figures::{Percentiles, Spread},
    record::Record,
    row::State,
    sibling::{counted_fields, fields},
    text::{counted, percent, thousands},
};
use census_tables::Table;

use super::{
    chart::Chart,
    citation::{author, citation},
    markup::{bullets, front_matter, table, text},
    plan::{cohort_notice, control, plan},
};
use crate::Chain;

pub(super) fn card(chain: &Chain, charts: &[Chart]) -> String {
    let record = &chain.newest().record;
    let image = |chart: &Chart| format!("![{}]({})\n\n", chart.title, chart.path);
    let (states_chart, tool_charts) = charts.split_at(charts.len().min(1));
    let is_remote = record.kind == Kind::Remote;
    let sections = [
        ("Frame", super::card_frame::section(&record.frame)),
        ("Plan", plan(record)),
        (
            "States",
            states_chart.iter().map(image).collect::<String>()
                + &states(record)
                + &estimates(record)
                + &control(record),
        ),
        ("Findings", findings(record)),
        ("Tool surface", tools(record) + &tool_charts.iter().map(image).collect::<String>()),
        ("Protocol versions", if is_remote { versions(record) + &conformance(record) } else { String::new() }),
        (
            "Anomalies",
            if is_remote || !record.measured.anomalies.is_empty() { anomalies(record) } else { String::new() },
        ),
        ("The publisher's own entries", own_entries(record)),
        ("Corrections", corrections(chain)),
        ("What this is not evidence of", bullets(&record.wording.not_evidence_of)),
        ("How to verify", how_to_verify(record)),
        (
            "How to cite",
            format!(
                "> {}\n\nThe data is under CC-BY-4.0; anything in `evidence/` belongs to its authors.\n",
                text(&citation(chain.newest()))
            ),
        ),
    ];
    let sections = sections.into_iter().filter(|(_, body)| !body.is_empty());
    opening(chain) + &sections.map(|(heading, body)| format!("## {heading}\n\n{body}")).collect::<String>()
}

fn opening(chain: &Chain) -> String {
    let newest = chain.newest();
    let record = &chain.newest().record;
    let probe = &record.measured.probe;
    // A loader refuses a table with no rows.
    let tables = Table::of(record.kind)
        .into_iter()
        .filter(|table| *table != Table::NotAttempted || record.measured.has_unattempted());
    let configs: Vec<_> =
        tables.map(|table| (table.name().to_owned(), format!("{}{}", record.rows_under, table.files().0))).collect();
    let notice = match &record.correction {
        Some(correction) if chain.is_withdrawn() => {
            format!("> **Withdrawn.** {}\n\n", text(&correction.what_was_wrong))
        }
        Some(_) => format!(
            "> **Corrected.** `{}` supersedes `record.json`; see [Corrections](#corrections).\n\n",
            newest.path()
        ),
        None => String::new(),
    } + &cohort_notice(record);
    let window = probe
        .window
        .map(|window| format!(" from {} to {}", window.started.to_the_second(), window.finished.to_the_second()));
    let vantage = record.wording.vantage_point.as_deref().map_or("not stated".to_owned(), text);
    format!(
        "{}# {}\n\n{notice}{}\n\n**{}** Another {} planned but not attempted. \
         Read state: the frame is `{}` and the probe is `{}`; only `EXHAUSTED` means that nothing was left out.\n\n\
         Measured{} by {}. Vantage point: {vantage}.\n\n",
        front_matter(&record.wording.title, &configs),
        text(&record.wording.title),
        text(&record.wording.what_this_is),
        census_kinds::headline(record.kind, &record.measured),
        match probe.planned.saturating_sub(probe.attempted) {
            1 => "1 was".to_owned(),
            left => format!("{} were", thousands(left)),
        },
        record.frame.read_state,
        probe.read_state,
        window.unwrap_or_default(),
        text(author(record)),
    )
}

fn states(record: &Record) -> String {
    let probe = &record.measured.probe;
    let states = probe.states.iter().map(|(state, &n)| {
        [format!("`{state}`"), thousands(n), percent(n, probe.attempted), state.meaning().to_owned()]
    });
    let skips =
        probe.not_attempted.iter().map(|(skip, &n)| [format!("`{skip}`"), thousands(n), skip.meaning().to_owned()]);
    let listed = |what: &str, items: &[String]| {
        if items.is_empty() { String::new() } else { format!("{what}: {}.\n\n", text(&items.join("; "))) }
    };
    let without_query = (probe.failed_without_query > 0).then(|| {
        format!(
            "Of those that did not respond, {} had a query in their listing, which was not sent and may be needed.\n\n",
            thousands(probe.failed_without_query)
        )
    });
    [
        table("state|endpoints:|of attempted:|meaning", states),
        table("not attempted|endpoints:|meaning", skips),
        without_query.unwrap_or_default(),
        listed("Sent", &record.wording.sent),
        listed("Never sent", &record.wording.never_sent),
        listed("Ranges that were contacted although they are not public", &probe.conditions.allowed_networks),
        listed("Sandbox", &probe.conditions.sandboxes.iter().map(ToString::to_string).collect::<Vec<_>>()),
        listed("Services", &probe.conditions.services),
        listed("Probed again at the publisher's request", &probe.conditions.redone),
    ]
    .concat()
}

fn findings(record: &Record) -> String {
    let of_field = |name| {
        let field = fields(record.kind).iter().find(|field| field.name == name)?;
        let counts = record.measured.findings.get(name).filter(|counts| !counts.is_empty())?;
        let rows = counts
            .iter()
            .map(|(word, &n)| [text(word), thousands(n), field.meaning_of(word).unwrap_or_default().to_owned()]);
        Some(format!("`{name}`: {}\n\n{}", field.about, table("value|count:|meaning", rows)))
    };
    counted_fields(record.kind).into_iter().filter_map(of_field).collect()
}

fn estimates(record: &Record) -> String {
    let Some(estimates) = &record.estimates else { return String::new() };
    format!(
        "The plan is a probability sample of {} from {}. These are shares of the whole sample, with 95% Wilson intervals for \
         the candidates, corrected for their finite number.\n\n{}",
        thousands(estimates.sample),
        counted(estimates.population, "candidate"),
        table("outcome|share:|95% interval", estimates.in_words())
    )
}

fn tools(record: &Record) -> String {
    let tools = &record.measured.tools;
    let views = |(measure, spread): (&'static str, &Spread)| {
        let views = [("endpoint", spread.per_endpoint), ("host", spread.per_host), ("operator", spread.per_operator)];
        views.into_iter().filter_map(move |(view, found)| {
            let Percentiles { n, p25, median, p75, p90, max, .. } = found?;
            let [n, p25, median, p75, p90, max] = [n, p25, median, p75, p90, max].map(thousands);
            Some([format!("{measure} per {view}"), n, p25, median, p75, p90, max])
        })
    };
    let percentiles = table(
        "view|n:|p25:|median:|p75:|p90:|max:",
        [("tools", &tools.tools), ("tokens", &tools.tokens)].into_iter().flat_map(views),
    );
    match record.kind {
        Kind::Remote => {}
        _ if tools.complete_lists == 0 => return String::new(),
        _ => {
            return format!(
                "Over whole tool lists, by nearest rank. Tokens: {}.\n\n{percentiles}",
                text(&tools.tokenizer)
            );
        }
    }
    format!(
        "Of {} endpoints that responded, {} gave a whole tool list, with {} of tool names. Percentiles are by nearest rank, and \
         a host or an operator is represented by its best-ranked endpoint. Tokens: {}.\n\n{percentiles}",
        thousands(record.measured.probe.in_state(State::Responded)),
        thousands(tools.complete_lists),
        counted(tools.distinct_name_sets, "distinct set"),
        text(&tools.tokenizer),
    )
}

fn versions(record: &Record) -> String {
    let rows = record.measured.protocol.versions.iter().map(|pair| {
        [
            text(&pair.offered.join(", then ")),
            pair.negotiated.as_deref().map_or("unreadable".to_owned(), text),
            thousands(pair.endpoints),
        ]
    });
    format!(
        "A server answers the version that it is offered, so this is not a count of what servers support.\n\n{}",
        table("offered|negotiated|endpoints:", rows)
    )
}

fn conformance(record: &Record) -> String {
    let Some(rules) = &record.measured.conformance else { return String::new() };
    let rows = rules.iter().map(|(id, rule)| {
        let [passed, failed, not_checked] = [rule.passed, rule.failed, rule.not_checked].map(thousands);
        [text(id), percent(rule.passed, rule.passed.saturating_add(rule.failed)), passed, failed, not_checked]
    });
    format!(
        "## Conformance\n\nAmong the endpoints that responded or asked for a credential, and to which each rule applies. \
`mcp-census check --explain ID` gives a rule's source, and whether it is more than a convention.\n\n{}",
        table("rule|pass rate:|passed:|failed:|not checked:", rows)
    )
}

fn anomalies(record: &Record) -> String {
    let rows = record.measured.anomalies.iter().map(|anomaly| {
        let subject = anomaly
            .subject
            .as_deref()
            .map(|subject| text(&census_model::text::one_line(subject, 40)))
            .unwrap_or_default();
        let limit =
            record.wording.anomalies_do_not_show.get(&anomaly.rule).map(|limit| text(limit)).unwrap_or_default();
        [
            anomaly.rule.meaning().to_owned(),
            subject,
            format!("{} of {}", thousands(anomaly.endpoints), thousands(anomaly.of)),
            limit,
        ]
    });
    Some(table("rule|subject|endpoints:|it does not show", rows))
        .filter(|rows| !rows.is_empty())
        .unwrap_or("No rule found one.\n\n".to_owned())
}

fn own_entries(Record { own_entries: own, .. }: &Record) -> String {
    let declared = [&own.domains[..], &own.namespaces].concat();
    if declared.is_empty() {
        return "The publisher declared none.\n\n".to_owned();
    }
    let states = own.states.iter().map(|(state, count)| [format!("`{state}`"), thousands(*count)]);
    let planned = counted(own.planned, "planned endpoint");
    let declared = text(&declared.join(", "));
    format!(
        "The publisher's own ({declared}) are probed and counted like all others: {planned}.\n\n{}",
        table("state|endpoints:", states)
    )
}

fn corrections(chain: &Chain) -> String {
    let sections = chain.links.iter().rev().filter_map(|link| {
        let correction = link.record.correction.as_ref()?;
        let quoted =
            |quotes: &[String]| quotes.iter().map(|quote| format!("> {}\n\n", text(quote))).collect::<String>();
        let sources = correction.sources.iter().map(|source| {
            format!(
                "Source: {}, fetched at {} into `{}`.\n\n{}",
                text(&source.url),
                source.fetched_at.to_the_second(),
                source.path,
                quoted(&source.quotes)
            )
        });
        let changed = (!correction.changed_rows.is_empty())
            .then(|| format!(" It changed {}, which it lists.", counted(correction.changed_rows.len() as u64, "row")));
        Some(format!(
            "### {}\n\nScope `{}`: {}.{}\n\nWhat was wrong: {}\n\n{}What is right: {}\n\n{}",
            link.path(),
            correction.scope,
            correction.scope.meaning(),
            changed.unwrap_or_default(),
            text(&correction.what_was_wrong),
            quoted(&correction.quotes),
            text(&correction.what_is_right),
            sources.collect::<String>(),
        ))
    });
    let none = "There were none when this card was written. A later one is a file \
                `record.v1.0.N.json` beside it, and `verify` reports it.\n\n";
    Some(sections.collect::<String>()).filter(|all| !all.is_empty()).unwrap_or(none.to_owned())
}

fn how_to_verify(record: &Record) -> String {
    let did: String = record.did.chars().filter(|c| c.is_ascii_alphanumeric() || ":.-_%".contains(*c)).collect();
    let online = if did.starts_with("did:web:") { " --online" } else { "" };
    let evidence = if record.withheld_files.is_empty() {
        "The evidence is published, so this also derives every row again from what the servers said."
    } else {
        "The evidence is withheld but pinned by hash. With the publisher's copy, `--evidence DIR` derives every row \
         again."
    };
    format!(
        "```sh\nmcp-census verify . --signer {did}{online}\n```\n\nGet the signer's name from the publisher, \
         and not from this card, which is not signed. {evidence} [VERIFY.md](VERIFY.md) has each step.\n\n"
    )
}
