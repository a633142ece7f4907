//! A change of method is not a change in the world. Each test measures one lab under method 1 and under the latest.

mod packages;
mod remote;

use serde_json::Value;

use crate::harness::Scratch;

impl Scratch {
    /// Makes a framed run one of method 1, under which it is then finished. Its frame must be what that method reads.
    fn date_back(&self, run: &str) {
        let name = format!("{run}/frame/summary.json");
        let mut summary = self.json(&name);
        summary["method_version"] = 1.into();
        self.mend_manifest(run, &mut summary["files"]);
        self.write(&name, summary.to_string());
    }

    /// All that the site in `site` says of the server whose endpoint has this in it.
    fn server_on_site(&self, kind: &str, part: &str) -> Value {
        let list = self.json(&format!("site/api/v1/{kind}/list.json"));
        let mut servers = list["servers"].as_array().unwrap().iter();
        let found = servers.find(|server| server["endpoint"].as_str().unwrap().contains(part));
        let key = found.unwrap()["key"].as_str().unwrap();
        self.json(&format!("site/api/v1/servers/{}.json", &key[..2]))["servers"][key].take()
    }

    fn page(&self, name: &str) -> String {
        String::from_utf8(self.read(&format!("site/{name}"))).unwrap()
    }
}
