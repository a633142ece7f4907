//! The steps of a schedule, on one machine. `scripts/checks/cycles.py` runs them as the workflow does.

use census_lab::{Calendar, Hub, HubFault};

use crate::harness::{Ran, Scratch, serve};

const REPO: &str = "lab/census";

fn step(scratch: &Scratch, arguments: &str) -> Ran {
    scratch.run_with_env(&[("HF_TOKEN", Hub::TOKEN)], &format!("cycle {arguments}"))
}

#[test]
fn each_step_can_be_repeated_and_the_predecessor_comes_from_the_signed_index() {
    let (scratch, fleet) = Scratch::with_fleet(&[2, 2], 0);
    let (hub, calendar) = (serve(Hub::start()), serve(Calendar::start()));
    let tables = format!(
        "from = ['urls.txt']\n[publish]\nkey = 'keys/signing-key.pem'\n[hub]\nrepo = '{REPO}'\nhub_url = '{}'\n\
         [timestamps]\ncalendar = ['{}']\nmin_calendars = 1",
        hub.url(),
        calendar.url()
    );
    scratch.configure(fleet.dns_server(), &tables);
    scratch.ok("keygen keys");
    hub.put(REPO, "releases/zz-abandoned/plan/summary.json", Vec::new());
    hub.make_private();
    scratch.run("cycle plan work").exits(2).stderr_has("if it is private set HF_TOKEN");
    step(&scratch, "plan work --work-is-public").exits(2).stderr_has("withholds the evidence");

    // In the order of their names, the newest is never the last.
    for id in ["c", "b", "a"] {
        for _ in 0..2 {
            step(&scratch, &format!("plan work --id {id}")).exits(0).stdout_has("is planned");
        }
        step(&scratch, "probe work").exits(0);
        hub.fail(HubFault::RecordRefused, 1);
        step(&scratch, "publish work").exits(2);
        step(&scratch, "publish work").exits(0).stdout_has("Sent");
    }
    let hash_of_b = &scratch.json("work/releases/b/record.signed.json")["payload"]["artifact"]["sha256"];
    assert_eq!(&scratch.json("work/releases/a/record.json")["previous"], hash_of_b);

    let requests = fleet.requests().len();
    for repeated in ["plan work --id a", "probe work", "publish work"] {
        step(&scratch, repeated).exits(0).stdout_has("a is published already");
    }
    assert_eq!(fleet.requests().len(), requests);

    calendar.mine(1);
    step(&scratch, "proofs work").exits(0).stdout_has("Sent 9 proofs for the 3 releases");
    step(&scratch, "proofs work").exits(0).stdout_has("Sent 0 proofs for the 0 releases");
    let index = step(&scratch, "site work --out site --json").exits(0).json();
    assert_eq!(index["releases"].as_array().unwrap().len(), 3);

    hub.put(REPO, "index.json", b"{}".to_vec());
    step(&scratch, "plan work --id d").exits(2).stderr_has("cannot be trusted");
}
