use census_lab::{Fleet, FleetShape};
use census_model::{plan::Rule, row::Skip};
use census_net::NetworkSettings;
use census_protocol::OptOuts;

use super::*;
use crate::frame::{Inputs, frame_from};

#[tokio::test]
async fn a_panic_in_one_conversation_is_our_fault_and_costs_no_other_row() {
    let fleet = Fleet::start(FleetShape { endpoints_per_host: vec![2], ..FleetShape::default() }).await.unwrap();
    let folder = tempfile::tempdir().unwrap();
    let urls = fleet.urls();
    let list = folder.path().join("urls.txt");
    let run = Run::create(&folder.path().join("run")).unwrap();
    std::fs::write(&list, format!("{}\n{}/panic", urls.join("\n"), urls[0])).unwrap();
    let inputs = Inputs {
        rules: census_kinds::Rules::latest(Default::default()),
        catalogues: None,
        files: vec![list],
        second_reads: Vec::new(),
        npm_searches: Vec::new(),
    };
    frame_from(&run, &inputs, &()).await.unwrap();
    crate::plan::plan(&run, Rule::default()).unwrap();
    let allowed_networks = vec!["127.0.0.1/32".parse().unwrap()];
    let settings = Settings {
        services: Default::default(),
        github_token: None,
        run_packages: None,
        conformance: false,
        network: NetworkSettings {
            allowed_networks,
            dns_server: Some(fleet.dns_server()),
            ..NetworkSettings::default()
        },
        limits: Limits {
            host_interval_ms: 1,
            connect_timeout_ms: 10_000,
            read_timeout_ms: 10_000,
            concurrency: 2,
            budget_ms: None,
        },
        opt_outs: OptOuts::default(),
        shard: None,
        redo: Vec::new(),
        outage_wait: Duration::ZERO,
    };
    let probed = probe(&run, &settings, &(), std::future::pending()).await.unwrap().measured.probe;
    assert_eq!((probed.attempted, probed.not_attempted), (2, [(Skip::ProberFault, 1)].into()));
}
