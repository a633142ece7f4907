//! One endpoint's row, with the exchanges that explain it.

use std::sync::Arc;

use census_model::{
    evidence::{Attempt, Ending, Exchange, HttpMethod, Interruption, Observation, Received, RobotsRead, Trial},
    json::Json,
    row::{Outcome, Row},
    sibling::{SiblingRow, fields},
    text::{counted, one_line},
};
use census_release::explain::Explanation;

use super::table;

const BODY_CHARACTERS: usize = 200;

pub fn explanation(found: &Explanation) -> String {
    let mut facts = match (&found.row, found.excluded) {
        (Some(Outcome::Measured(row)), _) => facts(row),
        (Some(Outcome::Sibling(row)), _) => sibling_facts(row),
        (Some(Outcome::NotAttempted(row)), _) => vec![[
            "not attempted".into(),
            format!("{}: {}. This does not say that it is down", row.reason, row.reason.meaning()),
        ]],
        (None, excluded) => excluded
            .map(|reason| ["not planned".into(), format!("{reason}: {}", reason.meaning())])
            .into_iter()
            .collect(),
    };
    let cohort = found.row.as_ref().and_then(Outcome::cohort);
    facts.extend(cohort.map(|cohort| ["cohort".into(), format!("{cohort}: {}", cohort.meaning())]));
    facts.extend(
        found
            .listings
            .iter()
            .take(5)
            .map(|listing| ["listed".into(), format!("as {} in {}", listing.name, listing.source)]),
    );
    let attempts = found.attempts.iter().enumerate().map(|(index, one)| attempt(index + 1, one, found));
    let absent = found.row.is_some() && found.attempts.is_empty();
    let absent = if absent {
        "\nThe exchange is in evidence that this copy lacks; with the publisher's, pass --evidence DIR.\n"
    } else {
        ""
    };
    format!(
        "{}\n{}{}{absent}\nCite as: {}\n",
        found.endpoint,
        table(facts),
        attempts.collect::<String>(),
        found.citation
    )
}

fn sibling_facts(row: &SiblingRow) -> Vec<[String; 2]> {
    let values = serde_json::to_value(row).unwrap_or_default();
    let from_state = fields(row.detail.kind()).iter().skip_while(|field| field.name != "state");
    let shown = from_state.filter(|field| {
        !["started", "finished"].contains(&field.name.as_str())
            && !field.name.ends_with("sha256")
            && !["resolved", "cause"].contains(&field.name.as_str())
    });
    shown.flat_map(|field| field.in_words(&values).into_iter().map(|words| [field.name.clone(), words])).collect()
}

fn facts(row: &Row) -> Vec<[String; 2]> {
    let status = row.http_status.map(|status| format!(" (HTTP {status})")).unwrap_or_default();
    let protocol = row.era.zip(row.transport).map(|(era, transport)| {
        format!("{}, {era} era, over {transport}", row.protocol_version.as_deref().unwrap_or("no version"))
    });
    let size = row
        .n_tools
        .map(|tools| counted(tools.into(), "tool"))
        .into_iter()
        .chain(row.tool_tokens.map(|tokens| counted(tokens.into(), "token")));
    let tools =
        row.tools_list_status.map(|status| size.chain([status.meaning().to_owned()]).collect::<Vec<_>>().join(", "));
    let readings = format!(
        "reachable {}, negotiated {}, auth {}, contract read {}",
        row.reachable, row.negotiated, row.auth, row.contract_read
    );
    let fixed = [
        ("state", Some(format!("{}{status}: {}", row.state, row.state.meaning()))),
        ("reason", row.reason.map(|reason| format!("{reason}: {}", reason.meaning()))),
        ("protocol", protocol),
        ("tools", tools),
        ("readings", Some(readings)),
        (
            "query",
            row.had_query.then(|| "its listing has a query, which was not sent and which it may need".to_owned()),
        ),
    ];
    let quirks = row.quirks.iter().map(|quirk| ("quirk", Some(format!("{quirk}: {}", quirk.meaning()))));
    fixed.into_iter().chain(quirks).filter_map(|(name, value)| Some([name.to_owned(), value?])).collect()
}

fn attempt(number: usize, attempt: &Attempt, found: &Explanation) -> String {
    let aside = match &attempt.set_aside {
        Some(Interruption::BudgetSpent) => "  Set aside: the probe's time ran out.\n".to_owned(),
        Some(Interruption::ProberFault(why)) => format!("  Set aside, because {}.\n", one_line(why, 200)),
        None => String::new(),
    };
    let steps: String = attempt.observations.iter().map(|seen| observation(seen, &found.robots)).collect();
    format!("\nAttempt {number} at {} ({})\n{steps}{aside}", attempt.started.to_the_second(), attempt.cause)
}

pub(super) fn observation(seen: &Observation, robots: &[Arc<RobotsRead>]) -> String {
    match seen {
        Observation::Lookup(lookup) => {
            let addresses: Vec<_> = lookup.addresses.iter().take(4).map(ToString::to_string).collect();
            let result =
                if addresses.is_empty() { lookup.resolution.meaning().to_owned() } else { addresses.join(", ") };
            format!("  DNS {}: {result}\n", one_line(&lookup.host, 255))
        }
        Observation::HostStopped(cause) => {
            format!("  The host had stopped the prober with this answer:\n{}", exchange(cause))
        }
        Observation::Robots(key) => {
            let steps = robots.iter().filter(|read| read.key == *key).flat_map(|read| &read.observations);
            steps.filter(|step| !matches!(step, Observation::Robots(_))).map(|step| observation(step, robots)).collect()
        }
        Observation::Exchange(one) => exchange(one),
        Observation::Trial(trial) => in_sandbox(trial),
        Observation::Stream(received) => format!("    < on the stream{}", reading(received)),
    }
}

fn in_sandbox(Trial { order, install, launch, cap, .. }: &Trial) -> String {
    let words = |text: &str| {
        text.lines().map(|line| format!("    ! {}\n", one_line(line, BODY_CHARACTERS))).collect::<String>()
    };
    let install = install.iter().map(|install| match &install.installed {
        Some(it) => format!("  Installed {} {} in {} ms\n", order.name, one_line(&it.version, 100), install.ms),
        None => format!("  Installing {} failed after {} ms\n{}", order.name, install.ms, words(&install.stderr)),
    });
    let lines = launch.iter().flat_map(|launch| &launch.conversation).map(|line| {
        let method = Json::parse(&line.sent).ok().and_then(|sent| sent.string("method")).unwrap_or_default();
        format!("  {}\n    < on standard output{}", one_line(&method, 100), reading(&line.received))
    });
    let cap = cap.iter().map(|cap| format!("  Ended by a cap: {}\n", cap.meaning()));
    install
        .chain(lines)
        .chain(launch.iter().map(|launch| words(&launch.noise.end) + &words(&launch.stderr)))
        .chain(cap)
        .collect()
}

pub(super) fn exchange(Exchange { request, status, headers, received, .. }: &Exchange) -> String {
    let method = request.body.as_deref().and_then(|body| Json::parse(body).ok()?.string("method"));
    let telling = ["content-type", "location", "www-authenticate", "retry-after", "cf-mitigated"];
    let headers = telling.iter().filter_map(|name| Some(format!(", {name}: {}", headers.get(*name)?)));
    let head = status.map_or("no answer".to_owned(), |status| format!("{status}{}", headers.collect::<String>()));
    let accept = request.headers.get("accept").filter(|_| {
        method.is_none() && !request.url.contains("/.well-known/") && !request.url.ends_with("/robots.txt")
    });
    let accept = accept
        .filter(|_| matches!(request.method, HttpMethod::Get | HttpMethod::Head))
        .map(|accept| format!("(accept: {accept})"));
    let what = method.map(String::from).or(accept).unwrap_or_default();
    let sent = one_line(format!("{} {} {what}", request.method, request.url).trim_end(), 300);
    format!("  {sent}\n    < {}{}", one_line(&head, 300), reading(received))
}

fn reading(received: &Received) -> String {
    let detail = received.detail.as_ref().map(|detail| format!(" ({})", one_line(detail, 200))).unwrap_or_default();
    let ending = if matches!(received.ending, Ending::Complete | Ending::Enough) {
        String::new()
    } else {
        format!(": {}{detail}", received.ending.meaning())
    };
    let body = one_line(received.body.text().trim(), BODY_CHARACTERS);
    format!(", {} ms{ending}\n{}", received.ms, if body.is_empty() { body } else { format!("    < {body}\n") })
}
