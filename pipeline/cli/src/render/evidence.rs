//! What was sent and what came back, in a few lines for each request. `show` and `check` both print these.

use std::sync::Arc;

use census_model::{
    evidence::{Ending, Exchange, HttpMethod, Observation, QuotaSpent, Received, RobotsRead, Trial},
    json::Json,
    text::one_line,
};

const BODY_CHARACTERS: usize = 200;
const ADDRESSES_SHOWN: usize = 4;
/// The headers of an answer that bear on its grade.
const HEADERS_SHOWN: [&str; 5] = ["content-type", "location", "www-authenticate", "retry-after", "cf-mitigated"];

/// A host's robots.txt is stored once, in `robots`, and attempts refer to it.
pub(super) fn observation(seen: &Observation, robots: &[Arc<RobotsRead>]) -> String {
    match seen {
        Observation::Lookup(lookup) => {
            let addresses: Vec<_> = lookup.addresses.iter().take(ADDRESSES_SHOWN).map(ToString::to_string).collect();
            let result =
                if addresses.is_empty() { lookup.resolution.meaning().to_owned() } else { addresses.join(", ") };
            format!("  DNS {}: {result}\n", one_line(&lookup.host, 255))
        }
        Observation::HostStopped(cause) => {
            format!("  The host had stopped the prober with this answer:\n{}", exchange(cause))
        }
        Observation::QuotaSpent(spent) => spent_quota(spent),
        Observation::Robots(key) => {
            let steps = robots.iter().filter(|read| read.key == *key).flat_map(|read| &read.observations);
            // In a crafted release, a read could refer to itself.
            let steps = steps.filter(|step| !matches!(step, Observation::Robots(_)));
            steps.map(|step| observation(step, robots)).collect()
        }
        Observation::Exchange(one) => exchange(one),
        Observation::Trial(trial) => sandbox_run(trial),
        Observation::Stream(received) => format!("    < on the stream{}", timing_and_body(received)),
    }
}

fn spent_quota(spent: &QuotaSpent) -> String {
    let mut text = exchange(&spent.refusal);
    text += &format!("  The host's quota was spent: {}", spent.decision.meaning());
    if spent.wait_ms > 0 {
        text += &format!(" of {}", humantime::format_duration(spent.wait()));
    }
    text + "\n"
}

fn sandbox_run(trial: &Trial) -> String {
    let name = &trial.order.name;
    let mut text = String::new();
    if let Some(install) = &trial.install {
        if let Some(installed) = &install.installed {
            text += &format!("  Installed {name} {} in {} ms\n", one_line(&installed.version, 100), install.ms);
        } else {
            text += &format!("  Installing {name} failed after {} ms\n", install.ms);
            text += &program_output(&install.stderr);
        }
    }
    if let Some(launch) = &trial.launch {
        for step in &launch.conversation {
            let method = one_line(&rpc_method(&step.sent).unwrap_or_default(), 100);
            text += &format!("  {method}\n    < on standard output{}", timing_and_body(&step.received));
        }
        text += &program_output(&launch.noise.end);
        text += &program_output(&launch.stderr);
    }
    if let Some(cap) = &trial.cap {
        text += &format!("  Ended by a cap: {}\n", cap.meaning());
    }
    text
}

fn program_output(output: &str) -> String {
    output.lines().map(|line| format!("    ! {}\n", one_line(line, BODY_CHARACTERS))).collect()
}

fn rpc_method(message: &str) -> Option<String> {
    Json::parse(message).ok()?.string("method").map(String::from)
}

pub(super) fn exchange(exchange: &Exchange) -> String {
    let request = one_line(&request_line(exchange), 300);
    let head = one_line(&status_and_headers(exchange), 300);
    format!("  {request}\n    < {head}{}", timing_and_body(&exchange.received))
}

/// Requests to one endpoint differ in their JSON-RPC method, or else in what they accept.
fn request_line(Exchange { request, .. }: &Exchange) -> String {
    let line = format!("{} {}", request.method, request.url);
    if let Some(method) = request.body.as_deref().and_then(rpc_method) {
        return format!("{line} {method}").trim_end().to_owned();
    }
    let is_for_document = request.url.contains("/.well-known/") || request.url.ends_with("/robots.txt");
    if matches!(request.method, HttpMethod::Get | HttpMethod::Head)
        && !is_for_document
        && let Some(accept) = request.headers.get("accept")
    {
        return format!("{line} (accept: {accept})");
    }
    line
}

fn status_and_headers(exchange: &Exchange) -> String {
    let Some(status) = exchange.status else {
        return "no answer".to_owned();
    };
    let mut text = status.to_string();
    for name in HEADERS_SHOWN {
        if let Some(value) = exchange.headers.get(name) {
            text += &format!(", {name}: {value}");
        }
    }
    text
}

/// Ends the line that says where an answer came from, and adds one with the start of its body.
fn timing_and_body(received: &Received) -> String {
    let mut text = format!(", {} ms", received.ms);
    if !matches!(received.ending, Ending::Complete | Ending::Enough) {
        text += &format!(": {}", received.ending.meaning());
        if let Some(detail) = &received.detail {
            text += &format!(" ({})", one_line(detail, 200));
        }
    }
    text += "\n";
    let body = one_line(received.body.text().trim(), BODY_CHARACTERS);
    if !body.is_empty() {
        text += &format!("    < {body}\n");
    }
    text
}
