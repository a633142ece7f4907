//! deps.dev: the versions of a package, and so whether it exists.

use serde_json::json;

use super::request::ApiRequest;
use crate::{
    projects::normal_pypi_name,
    wire::{
        reply::{Reply, TEXT},
        request::percent_decoded,
    },
};

pub(super) fn answer(request: &ApiRequest<'_>) -> Reply {
    // A scoped name whose slash is not encoded has a segment too many.
    let ["v3", "systems", system, "packages", name] = request.seen.segments()[..] else {
        return Reply::new(404, TEXT, "no such path");
    };
    let system = system.to_lowercase();
    let name = match system.as_str() {
        "npm" => percent_decoded(name),
        "pypi" => normal_pypi_name(&percent_decoded(name)),
        _ => return Reply::new(400, TEXT, "no such system"),
    };
    if !request.holdings.packages.contains(&(system.clone(), name.clone())) {
        return Reply::new(404, TEXT, "package not found");
    }
    let system = system.to_uppercase();
    let version = json!({
        "versionKey": {"system": system, "name": name, "version": "1.0.0"},
        "publishedAt": "2026-08-01T09:00:00Z",
        "isDefault": true,
    });
    Reply::json(200, &request.row(json!({"packageKey": {"system": system, "name": name}, "versions": [version]})))
}
