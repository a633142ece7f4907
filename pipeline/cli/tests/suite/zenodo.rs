//! Depositing a series at the lab's strict Zenodo.

use census_lab::Zenodo;

use crate::{
    forgery::{KEY, REWORD, published},
    harness::{Ran, Scratch, serve},
};

fn deposit(scratch: &Scratch, zenodo: &Zenodo, arguments: &str) -> Ran {
    let command = format!("upload {arguments} --to zenodo --zenodo-url {}", zenodo.url());
    scratch.run_with_env(&[("ZENODO_TOKEN", Zenodo::TOKEN)], &command)
}

#[test]
fn it_stops_at_a_draft_and_each_release_or_correction_is_the_next_version() {
    let (scratch, _fleet) = published();
    let zenodo = serve(Zenodo::start());
    scratch.ok(&format!("publish run --out second --id second {KEY}"));
    scratch.write("release/private-notes.txt", "");
    scratch.run("upload release --to zenodo").exits(2).stderr_has("ZENODO_TOKEN");
    deposit(&scratch, &zenodo, "release --dry-run").exits(0).stdout_has("Would make a draft");
    assert!(zenodo.deposits().is_empty());

    deposit(&scratch, &zenodo, "release").exits(0).stdout_has("will have the DOI 10.5072/zenodo.1");
    assert!(!zenodo.deposits()[0].is_published && scratch.holding("release", "10.5072").is_empty());
    deposit(&scratch, &zenodo, "second").exits(2).stderr_has("publish or discard deposit 1");
    deposit(&scratch, &zenodo, "release --publish").exits(0).stdout_has("https://doi.org/10.5072/zenodo.1");
    scratch.ok("show release").stdout_has("https://doi.org/10.5072/zenodo.1");
    crate::generated::assert_fits_the_schemas(&scratch, "second");

    deposit(&scratch, &zenodo, "second --publish").exits(0);
    scratch.ok(&format!("correct release {REWORD} {KEY}"));
    assert!(!scratch.ok("show release").out.contains("doi.org"), "that DOI is of the old record");
    for _ in 0..2 {
        deposit(&scratch, &zenodo, "release --publish").exits(0).stdout_has("zenodo.3");
    }
    let deposits = zenodo.deposits();
    assert_eq!(deposits.len(), 3);
    for deposit in &deposits {
        assert!(deposit.concept == 1 && deposit.is_published && deposit.files.len() == 1);
        assert_eq!(deposit.metadata["license"], "cc-by-4.0");
    }

    let (name, archive) = deposits[2].files.first_key_value().unwrap();
    tar::Archive::new(flate2::read::GzDecoder::new(&archive[..])).unpack(scratch.path("unpacked")).unwrap();
    let folder = format!("unpacked/{}", name.trim_end_matches(".tar.gz"));
    scratch.verify(&folder).exits(0);
    assert_eq!(scratch.holding(&folder, "zenodo.3"), ["CITATION.cff", "README.md", "croissant.json", "deposit.json"]);
    assert!(!scratch.path(&format!("{folder}/private-notes.txt")).exists());
}

#[test]
fn a_request_that_lands_unanswered_makes_no_second_deposit() {
    let (scratch, _fleet) = published();
    let zenodo = serve(Zenodo::start());
    scratch.ok(&format!("publish run --out second --id second {KEY}"));
    for (release, first_step) in [("release", "/depositions"), ("second", "/newversion")] {
        zenodo.leave_unanswered(first_step);
        deposit(&scratch, &zenodo, &format!("{release} --publish")).exits(2).stderr_has("504");
        zenodo.leave_unanswered("/publish");
        deposit(&scratch, &zenodo, &format!("{release} --publish")).exits(0);
    }
    let deposits = zenodo.deposits();
    assert!(deposits.len() == 2 && deposits.iter().all(|deposit| deposit.is_published && deposit.concept == 1));

    scratch.ok(&format!("publish run --out twin --id second --with-evidence {KEY}"));
    deposit(&scratch, &zenodo, "twin --publish").exits(2).stderr_has("has published another second");
}
