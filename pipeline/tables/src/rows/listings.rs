//! The table `listings`: what the catalogues say, with a row for each entry and URL.

use census_catalogue::Notes;
use census_model::{
    Timestamp, columns,
    frame::{Entry, Package, Remote},
};

columns! {
    #[derive(Clone)]
    pub struct ListingRow {
        /// The catalogue, whether its API or a dump of it was read. For the publisher's own file, the file's format.
        pub catalogue: String,
        /// The source in the release's frame. A file's has the file's name.
        pub source: String,
        /// The entry's name in its catalogue.
        pub name: String,
        /// Its latest version.
        pub version: Option<String>,
        /// What its author says of it.
        pub description: Option<String>,
        /// As the catalogue words it: `active`, `deprecated` or `deleted` in the official registry.
        pub status: Option<String>,
        /// When the catalogue took this version, or the entry if it has no versions.
        pub published_at: Option<Timestamp>,
        /// When the catalogue last changed it.
        pub updated_at: Option<Timestamp>,
        /// The URL of its source code.
        pub repository: Option<String>,
        /// The endpoint that one of its URLs names. Null if the entry has none.
        pub endpoint: Option<String>,
        /// The transport that is listed for that URL.
        pub transport: Option<String>,
        /// The names of the headers that it asks clients to send there.
        pub headers: Vec<String>,
        /// The registry of its first package, such as `npm`.
        pub package_type: Option<String>,
        /// That package's name.
        pub package: Option<String>,
        /// All of its packages, each as `TYPE:NAME`.
        pub packages: Vec<String>,
        /// Whether a header or a variable of that URL is a secret; with no URL, whether a package takes one. Null where the
        /// source cannot say.
        pub declares_secret: Option<bool>,
    }
}

impl ListingRow {
    pub fn of(catalogue: &str, entry: &Entry, notes: Option<&Notes>) -> Vec<Self> {
        let package = entry.packages.first();
        let without_url = Self {
            catalogue: catalogue.to_owned(),
            source: entry.source.clone(),
            name: entry.name.clone(),
            version: entry.version.clone(),
            description: notes.and_then(|notes| notes.description.clone()),
            status: entry.status.clone(),
            published_at: notes.and_then(|notes| notes.published_at),
            updated_at: notes.and_then(|notes| notes.updated_at),
            repository: entry.repository.clone(),
            endpoint: None,
            transport: None,
            headers: Vec::new(),
            package_type: package.and_then(|package| package.registry_type.clone()),
            package: package.and_then(|package| package.identifier.clone()),
            packages: entry.packages.iter().filter_map(typed_name).collect(),
            declares_secret: notes.and_then(|notes| notes.package_secret),
        };
        let mut rows = Vec::new();
        for (index, remote) in entry.remotes.iter().enumerate().filter(|(_, remote)| remote.endpoint.is_some()) {
            let noted = notes.and_then(|notes| notes.remote_secrets.get(index).copied());
            rows.push(Self {
                endpoint: remote.endpoint.clone(),
                transport: remote.transport.clone(),
                headers: remote.headers.iter().map(|header| header.name.clone()).collect(),
                declares_secret: noted.or_else(|| has_secret_header(remote)),
                ..without_url.clone()
            });
        }
        if rows.is_empty() { vec![without_url] } else { rows }
    }
}

fn typed_name(package: &Package) -> Option<String> {
    Some(format!("{}:{}", package.registry_type.as_ref()?, package.identifier.as_ref()?))
}

fn has_secret_header(remote: &Remote) -> Option<bool> {
    remote.headers.iter().filter_map(|header| header.secret).max()
}
