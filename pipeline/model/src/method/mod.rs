//! A method is everything that turns evidence into published values.
//!
//! It is a value: a record or a run folder names one by its number, and it is passed down from there. Every released
//! method stays here unchanged, so that its releases replay for ever. Methods differ by their named properties, and no
//! code compares their numbers.

mod conversation;
mod suffix_list;

use std::{collections::BTreeMap, time::Duration};

pub use conversation::ConversationRules;
pub use suffix_list::SuffixList;

/// One version of the rules. Each kind of census lists the methods that it has had.
#[derive(Debug, PartialEq, Eq)]
pub struct Method {
    pub version: u32,
    /// What it changed from the method before it. The manual's table of methods is made from this.
    pub changes: &'static [&'static str],
    pub limits: FixedLimits,
    pub suffix_list: SuffixList,
    pub tokenizer: Tokenizer,
    pub conversation: ConversationRules,
    /// No signature of a platform, a Host guard or a bot wall applies to an answer that is an MCP result.
    pub exempts_results_from_signatures: bool,
    /// A 429 from a host that has answered for an endpoint is a spent quota, and no fact about any endpoint.
    pub waits_out_quotas: bool,
    /// An agent card's signature is also tried over the forms that the official SDK signs.
    pub verifies_cards_in_sdk_forms: bool,
    /// A package gets the defaults of its variables, its fixed environment and its subcommand from its listing.
    pub starts_packages_as_listed: bool,
    /// A URL with a secret variable, or with a placeholder such as `[YOUR_TOKEN]`, is a template.
    pub leaves_secrets_unfilled: bool,
    /// A `Retry-After` near the present Unix time is that moment, and no number of seconds.
    pub reads_retry_after_as_moment: bool,
    /// A package's row is incomplete if OSV or GitHub was asked and gave no answer, and their limits are kept.
    pub heeds_service_limits: bool,
    /// GitHub's search is narrowed where it times out or shifts, and is judged over the whole topic.
    pub narrows_searches: bool,
    /// A registry's last cursor is no clean end while its metadata states more rows.
    pub heeds_stated_totals: bool,
    /// A sample gets intervals only if its frame was read whole.
    pub estimates_need_whole_frame: bool,
    /// A row has the digests by which transparency logs compare tool lists.
    pub states_shared_digests: bool,
    /// Conformance rules go by what the official clients take: a list must come in time, an old revision may have draft 7
    /// schemas, and a resource may not be longer than its endpoint. A legacy session gets a ping.
    pub conforms_to_clients: bool,
}

impl Method {
    pub const V1: &Self = &Self {
        version: 1,
        changes: &["The first method."],
        limits: FixedLimits {
            answer_bytes: 16 << 20,
            attempt_bytes: 64 << 20,
            sample_bytes: 64 << 10,
            robots_bytes: 512 << 10,
            cursor_bytes: 64 << 10,
            nesting: 256,
            tool_pages: 50,
            redirects: 3,
            robots_redirects: 5,
            hosts_per_operator: 8,
            longest_wait: Duration::from_secs(60),
            quota_intervals: None,
        },
        suffix_list: SuffixList::Psl2_1_281,
        tokenizer: Tokenizer::O200kTiktoken0_12_1,
        conversation: ConversationRules::FIRST,
        exempts_results_from_signatures: false,
        waits_out_quotas: false,
        verifies_cards_in_sdk_forms: false,
        starts_packages_as_listed: false,
        leaves_secrets_unfilled: false,
        reads_retry_after_as_moment: false,
        heeds_service_limits: false,
        narrows_searches: false,
        heeds_stated_totals: false,
        estimates_need_whole_frame: false,
        states_shared_digests: false,
        conforms_to_clients: false,
    };

    pub const V2: &Self = &Self {
        version: 2,
        changes: &[
            "A discovery that lists only older versions leads to `initialize`, and so does error -32020.",
            "An `initialize` that is refused with a list of modern versions leads back to discovery. Any other \
             refusal of its version is `version_refused`.",
            "A server's requests are answered, cut streams are resumed, lost sessions are replaced, and a load \
             balancer's cookie goes back.",
            "A server that declares no tools and cannot list any is `no_tools`, with a count of 0.",
            "A redirect from https to http is `redirect_refused`.",
            "A bare 403 for the GET of the old transport does not make a server `AUTH_REQUIRED`.",
            "Signatures tell stopped deployments (`hosting_stopped`), Host guards (`host_refused`) and more bot walls \
             from a server's own answer. A platform's 5xx for robots.txt is its origin's verdict.",
            "A 429 from a host that has answered is a quota. The probe waits it out, and blames no endpoint for it.",
            "An agent card's signature is also tried in the form that the Python SDK signs. The row names the form, \
             and the fields that the signature does not cover.",
            "A package gets its variables' defaults, its fixed environment, and the command, subcommand, extras or \
             module in its `runtimeArguments`.",
            "A secret variable is never filled in, so its URL is a template. So is a URL with a placeholder such as \
             `[YOUR_TOKEN]`.",
            "A `Retry-After` near the present Unix time is read as that moment.",
            "A package's row is not `complete` if OSV or GitHub was asked and gave no answer.",
            "GitHub's search is narrowed where it times out or shifts. A registry that states more rows than it gave \
             has no clean end.",
            "A sample of a frame that was read only in part has no intervals.",
            "A row has the shared digests of its tool list, and a probe can take an inventory.",
            "Conformance rules fail what the official clients fail on, take draft 7 under an old revision, and name the \
             clients that refuse a schema.",
        ],
        limits: FixedLimits { quota_intervals: Some(900), ..Self::V1.limits },
        conversation: ConversationRules::SECOND,
        exempts_results_from_signatures: true,
        waits_out_quotas: true,
        verifies_cards_in_sdk_forms: true,
        starts_packages_as_listed: true,
        leaves_secrets_unfilled: true,
        reads_retry_after_as_moment: true,
        heeds_service_limits: true,
        narrows_searches: true,
        heeds_stated_totals: true,
        estimates_need_whole_frame: true,
        states_shared_digests: true,
        conforms_to_clients: true,
        ..*Self::V1
    };

    /// For commands that ask a server now and keep no census, such as `check`.
    pub const LATEST: &Self = Self::V2;

    /// Whether it has a word or a rule that exists from the method with this number on.
    pub const fn includes(&self, since: u32) -> bool {
        since <= self.version
    }
}

/// The limits that no setting changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FixedLimits {
    /// One answer, after decoding.
    pub answer_bytes: usize,
    /// All the answers of one attempt.
    pub attempt_bytes: usize,
    /// What is kept of a body that cannot hold an answer, or that did not arrive whole.
    pub sample_bytes: usize,
    /// RFC 9309 asks that at least 500 KiB be read.
    pub robots_bytes: usize,
    pub cursor_bytes: usize,
    /// How deep the JSON of a tool list or a document may nest.
    pub nesting: usize,
    pub tool_pages: usize,
    pub redirects: u8,
    pub robots_redirects: u8,
    pub hosts_per_operator: usize,
    /// The longest `Retry-After` that is waited out, unless it is for a quota.
    pub longest_wait: Duration,
    /// In host intervals: how long a spent quota is waited for, in all, since the host's last answer.
    pub quota_intervals: Option<u32>,
}

impl FixedLimits {
    /// The limits that can change a row, by the names that a record gives them.
    pub fn stated(&self) -> BTreeMap<String, u64> {
        let limits = [
            ("answer_bytes", self.answer_bytes as u64),
            ("attempt_bytes", self.attempt_bytes as u64),
            ("hosts_per_operator", self.hosts_per_operator as u64),
            ("longest_retry_after_s", self.longest_wait.as_secs()),
            ("nesting", self.nesting as u64),
            ("redirects", self.redirects.into()),
            ("robots_bytes", self.robots_bytes as u64),
            ("tool_pages", self.tool_pages as u64),
        ];
        let quota = self.quota_intervals.map(|intervals| ("quota_wait_intervals", intervals.into()));
        limits.into_iter().chain(quota).map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// The encoding and the library that count tokens. A tokenizer that counts otherwise is a new variant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tokenizer {
    O200kTiktoken0_12_1,
}

impl Tokenizer {
    /// As a record states it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::O200kTiktoken0_12_1 => "o200k_base, tiktoken-rs 0.12.1",
        }
    }
}
