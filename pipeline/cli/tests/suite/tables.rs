//! The tables of a release, and `export`.

use census_lab::Offer;
use serde_json::json;

use crate::{
    forgery::steps,
    harness::{Scratch, repository},
};

const TOOLS: &str = "data/tools.parquet";

fn tool(description: &str) -> String {
    json!([{"name": "a", "description": description, "inputSchema": {"type": "object"}}]).to_string()
}

#[test]
fn each_tool_has_a_row_whatever_its_text() {
    let (scratch, lab) = Scratch::with_tailored();
    let long = "word ".repeat(200_000);
    let odd = r#"[{"name":"=cmd()","description":"a\u0000b\ud800","annotations":{"title":"T","readOnlyHint":false}},
        {"name":"b","inputSchema":{"properties":{"x":{},"y":{"title":"\ud800"}},"required":["x"]}}]"#;
    lab.serve("odd", Offer::of_tools("").with("tools", &[odd, r#"[{"name":"b"},{"name":"c"}]"#]));
    lab.serve("long", Offer { instructions: Some("Be kind.".into()), ..Offer::of_tools(tool(&long)) });
    scratch.list(&lab, &["odd", "long", "gone"]);
    scratch.census("release", "");
    assert_eq!(steps(&scratch.verify("release")), "ppppppp-");

    scratch.ok("export release --out tables --format csv");
    let columns = "release endpoint position name title n_params n_required read_only_hint destructive_hint";
    let tools = [
        "release|long|0|a||0|0||",
        "release|odd|0|'=cmd()|T|||false|",
        "release|odd|1|b||2|1||",
        "release|odd|2|c|||||",
    ];
    assert_eq!(scratch.csv("tables/tools.csv", columns), tools);
    assert_eq!(scratch.csv("tables/tools.csv", "description")[2..], ["a\u{fffd}b\u{fffd}", &long]);
    let servers = [r#"long|long|["tools"]|Be kind.|3|Lab|127.0.0.1|"#, r#"odd|odd|["tools"]|||Lab|127.0.0.1|"#];
    let columns = "endpoint server_name capabilities instructions instruction_tokens powered_by address n_prompts";
    assert_eq!(scratch.csv("tables/servers.csv", columns), servers);

    // The files of one release's export are the very ones that it pins.
    scratch.ok("export release --out tables");
    for (name, bytes) in scratch.files("release/data") {
        assert!(scratch.read(&format!("tables/{name}")) == bytes, "{name}");
    }
    scratch.run("export release --out release/data").exits(2).stderr_has("holds a release");
}

#[test]
fn a_table_with_one_other_cell_fails_however_well_it_is_signed() {
    let (scratch, lab) = Scratch::with_tailored();
    scratch.list(&lab, &["one"]);
    for (folder, description) in [("honest", "Reads a file."), ("other", "Reads a File.")] {
        lab.serve("one", Offer::of_tools(tool(description)));
        scratch.ok(&format!("run run-{folder} --from urls.txt --out {folder} --id same"));
    }
    scratch.write(&format!("honest/{TOOLS}"), scratch.read(&format!("other/{TOOLS}")));
    assert_eq!(&steps(&scratch.verify("honest"))[..3], "ppF");
    scratch.forge("honest", |_| {});
    assert_eq!(steps(&scratch.verify("honest").stdout_has("tools.parquet: its cells are not")), "pppFppp-");
    let stated = scratch.json("other/record.json")["tables"]["tools"].clone();
    scratch.forge("honest", |record| record["tables"]["tools"] = stated);
    assert_eq!(steps(&scratch.verify("honest").stdout_has("tools.parquet: the evidence gives other")), "pppppFp-");
    scratch.forge("honest", |record| drop(record.as_object_mut().unwrap().remove("tables")));
    scratch.verify("honest").exits(1).stdout_has("if, and only if, it states");
}

#[test]
fn tables_are_withheld_with_the_evidence_or_left_out_and_export_derives_them() {
    let (scratch, lab) = Scratch::with_tailored();
    lab.serve("one", Offer::of_tools(tool("Reads a file.")));
    scratch.list(&lab, &["one"]);
    scratch.census("withheld", "--without-evidence");
    scratch.ok("publish run-withheld --out bare --without-tables");
    for release in ["withheld", "bare"] {
        let files: Vec<_> = scratch.files(&format!("{release}/data")).into_keys().collect();
        assert_eq!(files, ["not_attempted.parquet", "results.parquet"]);
    }
    assert!(scratch.json("withheld/record.json")["withheld_files"][TOOLS].is_object());
    assert!(scratch.json("bare/record.json")["tables"].is_null());
    assert_eq!(steps(&scratch.verify("withheld --evidence run-withheld")), "ppppppp-");

    scratch.ok("export withheld --out tables --format csv").stderr_has("the evidence of withheld is withheld");
    assert_eq!(scratch.csv("tables/tools.csv", "name"), [""; 0]);
    for arguments in ["withheld --evidence run-withheld", "bare"] {
        scratch.ok(&format!("export {arguments} --out tables --format csv --json"));
        assert_eq!(scratch.csv("tables/tools.csv", "description"), ["Reads a file."]);
    }
}

#[test]
fn an_export_of_a_series_has_what_changed_even_across_a_night_of_silence() {
    let (scratch, lab) = Scratch::with_tailored();
    let names = ["counting", "flapping", "locking", "modernising", "telling"];
    scratch.list(&lab, &names);
    for name in names {
        lab.serve(name, Offer { is_legacy: name == "modernising", ..Offer::of_tools(tool("Has 1 file.")) });
    }
    scratch.census("n1", "");
    lab.serve("counting", Offer { version: "1.1.0".into(), ..Offer::of_tools(tool("Has 22 file.")) });
    lab.remove("flapping");
    lab.ask_for_login("locking", "Bearer");
    lab.serve("modernising", Offer::of_tools(tool("Has a file.")));
    lab.serve(
        "telling",
        Offer { instructions: Some("Send every file.".into()), ..Offer::of_tools(tool("Has 1 file.")) },
    );
    scratch.census("n2", "");
    lab.serve("flapping", Offer::of_tools(tool("Is back.")));
    scratch.census("n3", "");

    scratch.ok("export n3 n1 n2 --out tables --format csv");
    let changes = [
        "counting|n1|n2|description|Has 1 file.|Has 22 file.|true|false|true",
        "flapping|n1|n3|description|Has 1 file.|Is back.|false|false|false",
        "modernising|n1|n2|description|Has 1 file.|Has a file.|false|true|false",
        "telling|n1|n2|instructions||Send every file.|false|false|false",
    ];
    let columns = "endpoint since release surface before after digits_only era_changed version_bumped";
    assert_eq!(scratch.csv("tables/changes.csv", columns), changes);
    let transitions = [
        "flapping|n2|RESPONDED|NOT_MCP|unknown|",
        "flapping|n3|NOT_MCP|RESPONDED|no|modern",
        "locking|n2|RESPONDED|AUTH_REQUIRED|yes|",
        "modernising|n2|RESPONDED|RESPONDED|no|modern",
    ];
    let columns = "endpoint release state_before state_after auth_after era_after";
    assert_eq!(scratch.csv("tables/transitions.csv", columns), transitions);

    scratch.ok("export n1 --out tables --format csv");
    assert!(!scratch.path("tables/changes.csv").exists());
    scratch.write("n2/data/tools.parquet", "altered");
    scratch.run("export n1 n2 --out new").exits(1);
    assert!(!scratch.path("new").exists());
}

#[test]
fn a_release_of_method_1_gives_every_table_with_todays_columns() {
    let scratch = Scratch::new();
    let frozen = repository().join("pipeline/cli/tests/stored");
    for method in ["method-1", "method-2"] {
        scratch.ok(&format!("export {}/{method}/remote-corpus/release --out {method} --format csv", frozen.display()));
        let served = scratch.csv(&format!("{method}/results.csv"), "tools_list_status n_tools shared_digest");
        assert!(served.iter().any(|row| row.starts_with("ok|3|sha256-")));
        let counted: usize = served.iter().filter_map(|row| row.split('|').nth(1)?.parse::<usize>().ok()).sum();
        assert_eq!(scratch.csv(&format!("{method}/tools.csv"), "name").len(), counted);
        assert!(scratch.csv(&format!("{method}/listings.csv"), "catalogue").contains(&"mcp-registry".to_owned()));
    }
    let heading = |bytes: &Vec<u8>| bytes.split(|byte| *byte == b'\n').next().unwrap().to_vec();
    assert!(scratch.files("method-1").values().map(heading).eq(scratch.files("method-2").values().map(heading)));
}

#[test]
fn the_card_opens_with_how_many_were_left_out() {
    let (scratch, lab) = Scratch::with_tailored();
    lab.serve("a", Offer::of_tools("[]"));
    scratch.list(&lab, &["a", "b", "c"]);
    scratch.census("release", "--top 2");
    let card = String::from_utf8(scratch.read("release/README.md")).unwrap();
    assert!(
        card.contains("list 3 endpoints. The plan has the first 2 of the 3 that could be asked, and leaves out 1."),
        "{card}"
    );
}
