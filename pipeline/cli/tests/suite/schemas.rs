//! The JSON Schema of every published file and every `--json`, generated from the types that write it.
//! `schemas/` is made from this.

use std::sync::{LazyLock, OnceLock};

use census_catalogue::providers::source_formats;
use census_contract::{gate::Report, snapshot::Snapshot};
use census_kinds::AnyKind;
use census_model::{
    evidence::{FrameEvent, ProbeEvent, ReachEvent},
    figures::ProbeSummary,
    files::{PackedBody, Parts},
    frame::{Entry, FrameSummary, FramedEndpoint, Rejected, SecondReadEntry, SourceFormat},
    plan::{Excluded, PlanSummary, Planned},
    reach::SignalReading,
    row::NotAttempted,
};
use census_release::{Envelope, Record, series::Index, timestamp::StampNote};
use jsonschema::Validator;
use schemars::{
    JsonSchema, Schema,
    generate::SchemaSettings,
    json_schema,
    transform::{RecursiveTransform, Transform as _},
};
use serde_json::{Value, json};

/// Each schema by name. Its `x-paths` is a pattern for the files whose content, or whose lines, it describes.
/// A row of results is a `sibling-result` if it names its `kind`, and otherwise a `result`.
pub fn all() -> Vec<(&'static str, Schema)> {
    fn of<T: JsonSchema>(name: &'static str, paths: &str) -> (&'static str, Schema) {
        let mut schema = SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>();
        census_kinds::complete_schema(&mut schema);
        if let Some(formats) = schema.pointer_mut("/$defs/SourceFormat") {
            *formats = SourceFormat::schema_of(&source_formats()).into();
        }
        schema.insert("x-paths".to_owned(), paths.into());
        (name, schema)
    }
    fn results(name: &'static str, kinds: &[AnyKind]) -> (&'static str, Schema) {
        let schema = json_schema!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "x-paths": r"probe/results\.public\.jsonl\.gz$",
            "anyOf": kinds.iter().map(|kind| kind.result_schema()).collect::<Vec<_>>(),
        });
        (name, schema)
    }
    fn packable((name, mut schema): (&'static str, Schema)) -> (&'static str, Schema) {
        let parts = SchemaSettings::draft2020_12()
            .with(|settings| {
                settings.inline_subschemas = true;
                settings.meta_schema = None;
            })
            .into_generator()
            .into_root_schema_for::<Parts>();
        let mut allow_parts = RecursiveTransform(|schema: &mut Schema| {
            for member in ["body", "text", "readme"] {
                if let Some(string) = schema.pointer_mut(&format!("/properties/{member}")) {
                    *string = json!({"anyOf": [string, {"$ref": "#/$defs/Parts"}]});
                }
            }
        });
        allow_parts.transform(&mut schema);
        schema.pointer_mut("/$defs").unwrap()["Parts"] = parts.into();
        (name, schema)
    }
    let files = vec![
        of::<Record>("record", r"^record(\.v[0-9.]+)?\.json$"),
        of::<Envelope>("signature", r"\.signed\.json$"),
        of::<StampNote>("stamp-note", r"\.ots\.json$"),
        of::<census_release::documents::Deposit>("deposit", r"^deposit\.json$"),
        of::<Snapshot>("snapshot", r"\.lock\.json$"),
        of::<Report>("diff", r"^diff\.json$"),
        of::<census_release::proof::RowProof>("proof", "^$"),
        of::<census_release::tree::Leaf>("leaf", r"tree/leaves\.jsonl\.gz$"),
        of::<Index>("index", r"^index\.json$"),
        of::<FrameSummary>("frame-summary", r"^frame/summary\.json$"),
        of::<Entry>("entry", r"^frame/entries\.jsonl\.gz$"),
        of::<FramedEndpoint>("endpoint", r"^frame/endpoints\.jsonl\.gz$"),
        of::<Rejected>("rejected", r"^frame/rejected\.jsonl\.gz$"),
        of::<SecondReadEntry>("second-read", r"^frame/second_reads\.jsonl\.gz$"),
        of::<PlanSummary>("plan-summary", r"^plan/summary\.json$"),
        of::<Planned>("planned", r"^plan/plan\.jsonl\.gz$"),
        of::<Excluded>("excluded", r"^plan/excluded\.jsonl\.gz$"),
        of::<SignalReading>("signal", r"^plan/signals\.jsonl\.gz$"),
        of::<ProbeSummary>("probe-summary", r"^(v[0-9.]+/)?probe/summary\.json$"),
        results("result", &census_kinds::ALL[..1]),
        results("sibling-result", &census_kinds::ALL[1..]),
        of::<NotAttempted>("not-attempted", r"probe/not_attempted\.jsonl\.gz$"),
        packable(of::<FrameEvent>("frame-evidence", r"^evidence/frame/")),
        of::<ReachEvent>("signal-evidence", r"^evidence/plan/"),
        packable(of::<ProbeEvent>("probe-evidence", r"^evidence/probe/")),
        of::<PackedBody>("pack", r"^evidence/packs/"),
    ];
    let outputs = vec![
        of::<census_release::Published>("published", "^$"),
        of::<census_release::verify::Report>("verification", "^$"),
        of::<census_release::explain::Explanation>("explanation", "^$"),
        of::<Vec<census_publish::calendar::Stamped>>("proofs", "^$"),
        of::<census_publish::hub::Uploaded>("uploaded", "^$"),
        of::<Vec<census_publish::hub::Uploaded>>("uploads", "^$"),
        of::<census_publish::zenodo::Deposited>("deposited", "^$"),
        of::<census_publish::cycle::InHand>("cycle", r"^cycle\.json$"),
        of::<Vec<census_collect::reach::Cost>>("estimate", "^$"),
        of::<census_operator::direct::Checked>("check", "^$"),
        of::<census_operator::audit::Audit>("audit", "^$"),
        of::<census_operator::read_back::Report>("read-back", "^$"),
        of::<census_operator::callers::Report>("callers", "^$"),
        of::<census_trend::compare::Comparison>("comparison", "^$"),
        of::<census_trend::Trend>("trend", r"^trend\.json$"),
        of::<census_trend::life::Lives>("life", "^$"),
        of::<census_trend::export::Export>("export", "^$"),
        of::<census_site::api::Index>("site", "^$"),
        of::<census_lab::Overview<'_>>("lab", "^$"),
    ];
    [files, outputs].concat()
}

/// Each command that has `--json`, with the schemas of what it may print.
pub const OUTPUTS: &[(&str, &[&str])] = &[
    ("run", &["published", "estimate"]),
    ("frame", &["frame-summary"]),
    ("plan", &["plan-summary", "estimate"]),
    ("probe", &["probe-summary"]),
    ("merge", &["probe-summary"]),
    ("publish", &["published"]),
    ("stamp", &["proofs"]),
    ("upgrade", &["proofs"]),
    ("correct", &["published"]),
    ("upload", &["uploaded", "deposited"]),
    ("cycle", &["cycle", "probe-summary", "uploaded", "uploads", "site"]),
    ("verify", &["verification"]),
    ("show", &["record", "explanation"]),
    ("recheck", &["comparison"]),
    ("compare", &["comparison"]),
    ("check", &["check"]),
    ("diff", &["diff"]),
    ("audit", &["audit"]),
    ("trend", &["trend"]),
    ("life", &["life"]),
    ("export", &["export"]),
    ("site", &["site"]),
    ("read-back", &["read-back"]),
    ("callers", &["callers"]),
    ("lab", &["lab"]),
];

#[track_caller]
pub fn assert_output_fits(arguments: &str, output: &Value) {
    static VALIDATORS: LazyLock<Vec<(&str, Schema, OnceLock<Validator>)>> =
        LazyLock::new(|| all().into_iter().map(|(name, schema)| (name, schema, OnceLock::new())).collect());
    let names = arguments.split(' ').find_map(|word| OUTPUTS.iter().find(|(command, _)| *command == word)).unwrap().1;
    let mut faults = Vec::new();
    for (name, schema, validator) in VALIDATORS.iter().filter(|(name, ..)| names.contains(name)) {
        match validator.get_or_init(|| jsonschema::validator_for(schema.as_value()).unwrap()).validate(output) {
            Ok(()) => return,
            Err(fault) => faults.push(format!("{name} at {}: {fault:.300}", fault.instance_path())),
        }
    }
    panic!("the output of `{arguments}` fits no schema: {faults:?}");
}
