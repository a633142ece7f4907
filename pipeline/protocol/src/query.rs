//! The questions that are posted to a service. They are types, so that no other body can be sent.

use census_model::{
    evidence::{Dependency, Ecosystem},
    json::quoted,
};

#[derive(Debug, Clone, PartialEq)]
pub enum Query {
    /// For OSV.
    Advisories(Ecosystem, Vec<Dependency>),
    /// For GitHub's GraphQL API, which can leave out who wrote an issue and what it says.
    Repository { owner: String, name: String },
}

impl Query {
    pub(crate) fn body(&self) -> String {
        match self {
            Self::Advisories(ecosystem, dependencies) => {
                let queries: Vec<_> = dependencies.iter().map(|dependency| osv_query(*ecosystem, dependency)).collect();
                format!(r#"{{"queries":[{}]}}"#, queries.join(","))
            }
            Self::Repository { owner, name } => {
                const QUERY: &str = "query($owner:String!,$name:String!){repository(owner:$owner,name:$name){\
                    stargazerCount isArchived defaultBranchRef{target{...on Commit{committedDate}}} \
                    issues(last:30){nodes{createdAt closed comments{totalCount}}}}}";
                format!(r#"{{"query":"{QUERY}","variables":{{"owner":{},"name":{}}}}}"#, quoted(owner), quoted(name))
            }
        }
    }
}

fn osv_query(ecosystem: Ecosystem, dependency: &Dependency) -> String {
    let ecosystem = ecosystem.meaning();
    let name = quoted(&dependency.name);
    let version = quoted(&dependency.version);
    format!(r#"{{"package":{{"ecosystem":"{ecosystem}","name":{name}}},"version":{version}}}"#)
}
