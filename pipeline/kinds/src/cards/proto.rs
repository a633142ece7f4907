//! The messages of `a2a.proto` that a card can hold, with what decides whether a field is in the signed form.

pub(super) type Message = &'static [Field];

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub name: &'static str,
    pub presence: Presence,
    pub holds: Holds,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presence {
    Required,
    /// Kept unless null: it is `optional`, a message or part of a `oneof`.
    Explicit,
    /// Left out at its default.
    Implicit,
}

/// What a field holds, once or as a list.
#[derive(Clone, Copy)]
pub(super) enum Holds {
    PlainValue,
    Message(Message),
    MapOf(Message),
}

const fn required(name: &'static str) -> Field {
    Field { name, presence: Presence::Required, holds: Holds::PlainValue }
}

const fn explicit(name: &'static str) -> Field {
    Field { name, presence: Presence::Explicit, holds: Holds::PlainValue }
}

const fn implicit(name: &'static str) -> Field {
    Field { name, presence: Presence::Implicit, holds: Holds::PlainValue }
}

impl Field {
    const fn of(self, message: Message) -> Self {
        Self { holds: Holds::Message(message), ..self }
    }

    const fn map_of(self, message: Message) -> Self {
        Self { holds: Holds::MapOf(message), ..self }
    }
}

pub(super) const CARD: Message = &[
    required("name"),
    required("description"),
    required("supportedInterfaces").of(INTERFACE),
    explicit("provider").of(PROVIDER),
    required("version"),
    explicit("documentationUrl"),
    required("capabilities").of(CAPABILITIES),
    implicit("securitySchemes").map_of(SCHEME),
    implicit("securityRequirements").of(REQUIREMENT),
    required("defaultInputModes"),
    required("defaultOutputModes"),
    required("skills").of(SKILL),
    explicit("iconUrl"),
];
const INTERFACE: Message =
    &[required("url"), required("protocolBinding"), implicit("tenant"), required("protocolVersion")];
const PROVIDER: Message = &[required("url"), required("organization")];
const CAPABILITIES: Message = &[
    explicit("streaming"),
    explicit("pushNotifications"),
    implicit("extensions").of(EXTENSION),
    explicit("extendedAgentCard"),
];
const EXTENSION: Message = &[implicit("uri"), implicit("description"), implicit("required"), explicit("params")];
const SKILL: Message = &[
    required("id"),
    required("name"),
    required("description"),
    required("tags"),
    implicit("examples"),
    implicit("inputModes"),
    implicit("outputModes"),
    implicit("securityRequirements").of(REQUIREMENT),
];
const REQUIREMENT: Message = &[implicit("schemes").map_of(STRINGS)];
const STRINGS: Message = &[implicit("list")];
const SCHEME: Message = &[
    explicit("apiKeySecurityScheme").of(API_KEY),
    explicit("httpAuthSecurityScheme").of(HTTP),
    explicit("oauth2SecurityScheme").of(OAUTH),
    explicit("openIdConnectSecurityScheme").of(PLAIN),
    explicit("mtlsSecurityScheme").of(PLAIN),
];
const API_KEY: Message = &[implicit("description"), required("location"), required("name")];
const HTTP: Message = &[implicit("description"), required("scheme"), implicit("bearerFormat")];
const OAUTH: Message = &[implicit("description"), required("flows").of(FLOWS), implicit("oauth2MetadataUrl")];
const PLAIN: Message = &[implicit("description"), required("openIdConnectUrl")];
const FLOWS: Message = &[
    explicit("authorizationCode").of(CODE_FLOW),
    explicit("clientCredentials").of(FLOW),
    explicit("deviceCode").of(FLOW),
    explicit("implicit").of(OLD_FLOW),
    explicit("password").of(OLD_FLOW),
];
const CODE_FLOW: Message = &[
    required("authorizationUrl"),
    required("tokenUrl"),
    implicit("refreshUrl"),
    required("scopes"),
    implicit("pkceRequired"),
];
const FLOW: Message =
    &[required("deviceAuthorizationUrl"), required("tokenUrl"), implicit("refreshUrl"), required("scopes")];
const OLD_FLOW: Message =
    &[implicit("authorizationUrl"), implicit("tokenUrl"), implicit("refreshUrl"), implicit("scopes")];
