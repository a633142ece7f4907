//! What a remote row adds to the figures, beyond its state and its reason.

use census_model::{figures::RuleFigures, row::State};

use super::{Endpoint, RuleId};
use crate::{
    Row,
    summary::{Counts, count},
};

pub(super) fn add(row: &Row<Endpoint>, counts: &mut Counts) {
    let fields = &row.fields;
    add_rules(counts, fields.rules_passed.as_deref(), |figures| figures.passed += 1);
    add_rules(counts, fields.rules_failed.as_deref(), |figures| figures.failed += 1);
    add_rules(counts, fields.rules_not_checked.as_deref(), |figures| figures.not_checked += 1);
    *counts.operators.entry(row.head.operator.clone()).or_default() += 1;

    if fields.state != State::Responded {
        counts.failed_without_query += u64::from(fields.had_query);
        return;
    }
    count(&mut counts.list_statuses, fields.tools_list_status);
    count(&mut counts.eras, fields.era);
    count(&mut counts.transports, fields.transport);
    count(&mut counts.quirks, fields.quirks.iter().copied());
    count(&mut counts.versions, [(fields.protocol_versions_offered.clone(), fields.protocol_version.clone())]);

    if fields.tools_complete
        && let Some(names) = fields.tool_names_sha256
    {
        *counts.name_sets.entry(names).or_default() += 1;
        counts.tools.add(&row.head, fields.n_tools);
        counts.tokens.add(&row.head, fields.tool_tokens);
    }
}

fn add_rules(counts: &mut Counts, rules: Option<&[RuleId]>, add_one: fn(&mut RuleFigures)) {
    let Some(rules) = rules else { return };
    let by_rule = counts.conformance.get_or_insert_default();
    for rule in rules {
        add_one(by_rule.entry(rule.to_string()).or_default());
    }
}
