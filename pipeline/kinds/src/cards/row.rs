//! A row of the `agent-cards` census.

use census_model::{Digest, Method, columns, vocabulary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Tone, row::KindReason};

vocabulary! {
    /// What came of asking for an agent's card.
    State {
        AuthRequired = "AUTH_REQUIRED": "refused for want of a credential",
        Unreachable = "UNREACHABLE": "no usable answer from this vantage point",
        Timeout = "TIMEOUT": "no whole answer in time",
        CardServed = "CARD_SERVED": "an agent card came",
        CardInvalid = "CARD_INVALID": "something came that is no agent card",
        NotFound = "NOT_FOUND": "no card is at the listed URL or at a well-known one",
        InvalidUrl = "INVALID_URL": "its listing has no URL that could be asked",
        NonPublicAddress = "NON_PUBLIC_ADDRESS": "its address is not public, so it was not asked",
        HfSpaceNotContacted = "HF_SPACE_NOT_CONTACTED": "it is a Space, which a request could wake",
        RobotsDisallowed = "ROBOTS_DISALLOWED": "robots.txt forbids the request",
    }
}

impl State {
    pub(super) fn tone(self) -> Tone {
        match self {
            Self::CardServed => Tone::Good,
            Self::AuthRequired => Tone::Gated,
            Self::Unreachable | Self::Timeout | Self::CardInvalid | Self::NotFound => Tone::Bad,
            _ => Tone::Unknown,
        }
    }
}

vocabulary! {
    /// Why JSON that came is no card.
    CardReason {
        NotACard = "not_a_card": "JSON with no name, or with nothing else that a card has",
    }
}

pub type Reason = KindReason<CardReason>;

vocabulary! {
    /// Where the card was found.
    CardSource {
        Listed = "listed": "at the URL in its listing",
        AgentCardJson = "agent-card.json": "at /.well-known/agent-card.json",
        AgentJson = "agent.json": "at the older /.well-known/agent.json",
    }
}

vocabulary! {
    /// What the signatures of a served card come to.
    SigState {
        NoSignatures = "NO_SIGNATURES": "it has none",
        Verified = "VERIFIED": "one verifies under the key that it points to, and none fails",
        Failed = "FAILED": "one does not verify under the key that it points to",
        Uncheckable = "UNCHECKABLE": "none could be checked",
    }
}

vocabulary! {
    /// How checking one signature ended. The first five of a card are checked.
    VerifyResult {
        Verified = "verified": "it verifies",
        Failed = "failed": "it does not verify",
        Malformed = "malformed": "it is no JWS",
        AlgNone = "alg_none": "its algorithm is none, or is missing",
        SharedSecret = "shared_secret": "its algorithm needs a secret that a stranger cannot have",
        Unsupported = "unsupported": "its algorithm, or an extension that it marks as critical, is not known",
        NoKey = "no_key": "it points to no key",
        KeyNotHttps = "key_not_https": "its key is not at an https URL",
        KeyRefused = "key_refused": "its key is at a place that the census may not ask",
        KeyUnavailable = "key_unavailable": "its key could not be fetched",
        KeyNotFound = "key_not_found": "the document that it points to has no signing key of that name",
        KeyUnusable = "key_unusable": "the key is malformed, too short, or for another algorithm",
        NoCanonicalForm = "no_canonical_form": "the card has a key twice, or a value that RFC 8785 cannot write",
    }
}

vocabulary! {
    /// Where a signature's key came from.
    KeySource {
        Embedded = "embedded_jwk": "from the signature itself, which shows integrity and nothing of who signed",
        Jwks = "jku": "from the key set at the URL that it names",
        DidWeb = "did_web": "from the did:web document that it names",
    }
}

vocabulary! {
    /// What is signed: the card without its signatures, in RFC 8785 form.
    SignedForm {
        AsServed = "as_served": "with every other field, as in A2A 0.x",
        WithoutDefaults = "without_defaults": "without the defaults that A2A 1.0 leaves out",
        WithoutEmpty = "without_empty": "without any empty string, list or object",
        PythonSdk = "python_sdk": "without the empty fields of A2A 1.0, and without those of 0.3 that repeat them, as \
            the Python SDK signs" since Method::V2,
    }
}

columns! {
    /// What the census says of one agent's card.
    #[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
    #[serde(tag = "kind", rename = "agent-cards")]
    pub struct Card {
        /// The same as its rank.
        pub order: u32,
        /// Its id in the catalogue, or its URL in a list.
        pub id: String,
        /// Where the card was served, after any redirects and without a query.
        pub card_url: Option<String>,
        pub card_source: Option<CardSource>,
        /// The hash of the card's bytes.
        pub card_sha256: Option<Digest>,
        /// The status of the answer that decided the state.
        pub http_status: Option<u16>,
        /// The A2A version that the card states.
        #[serde(rename = "card_protocolVersion")]
        pub card_protocol_version: Option<String>,
        /// The one that its listing states.
        #[serde(rename = "listed_protocolVersion")]
        pub listed_protocol_version: Option<String>,
        /// Whether the card has any signature.
        pub signed: Option<bool>,
        /// How many it has.
        pub n_signatures: Option<u32>,
        pub sig_state: Option<SigState>,
        /// Whether a card is `VERIFIED` only under keys that it carries itself.
        pub integrity_only: Option<bool>,
        pub verify_results: Vec<VerifyResult>,
        pub key_source_kinds: Vec<KeySource>,
        /// The algorithms that its signatures name.
        pub algs: Vec<String>,
        /// The form that the card's version calls for.
        pub signed_form: Option<SignedForm>,
        /// Other forms under which a failed signature does verify. They explain a failure, and never undo it.
        pub verifies_as: Vec<SignedForm>,
        /// The forms in which the signatures of a `VERIFIED` card verified. Method 1 has neither this field nor the next.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub verified_forms: Option<Vec<SignedForm>>,
        /// The fields of a `VERIFIED` card that those forms leave out, in whole or in part, so that no signature vouches
        /// for them. Each is a path such as `skills.security`, with `*` for a name of the server's own. Empty for any
        /// other card, of which nothing is vouched for.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub uncovered_fields: Option<Vec<String>>,
    }
}
