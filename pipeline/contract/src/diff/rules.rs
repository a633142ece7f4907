//! The classes of change, and every rule with its stable id. `docs/change-rules.md` is generated from this file.

use census_model::vocabulary;

use crate::schema::ConstraintKind;

vocabulary! {
    /// How much a change matters, from the mildest to the worst.
    Class {
        Cosmetic = "cosmetic": "spelled differently, and means the same",
        Compatible = "compatible": "every old call still works, and every new result is still readable",
        Wording = "wording": "text that a model reads has changed, or is new",
        SelectionRisk = "selection_risk": "a new tool may draw calls from others",
        ApprovalRisk = "approval_risk": "a server is new or has moved, or a hint moved toward running without approval",
        Undecided = "undecided": "it could be neither proved safe nor shown to break",
        Breaking = "breaking": "something is gone, or a value proves the break",
    }
}

vocabulary! {
    /// The part of a tool that changed.
    Surface {
        Tool = "tool": "the tool as a whole",
        InputSchema = "inputSchema": "its arguments",
        OutputSchema = "outputSchema": "its structured result",
        Description = "description": "its description, title and other fields",
        Annotations = "annotations": "its hints, and how it is run",
        Instructions = "instructions": "no tool, but what the server tells a model about itself",
        Prompt = "prompt": "no tool, but a prompt, whose name then stands for the tool's",
        Server = "server": "the server as a whole",
    }
}

impl Surface {
    pub const OF_TOOLS: &[Self] =
        &[Self::Tool, Self::InputSchema, Self::OutputSchema, Self::Description, Self::Annotations];
}

vocabulary! {
    /// What changed.
    Rule {
        ToolRemoved = "tool-removed": "a tool is gone",
        ToolAdded = "tool-added": "a tool is new",
        ToolDuplicated = "tool-duplicated": "tools that share a name have changed",
        OutputSchemaRemoved = "output-schema-removed": "a tool no longer declares its result",
        OutputSchemaAdded = "output-schema-added": "a tool now declares its result",
        TypeNarrowed = "type-narrowed": "a type is no longer allowed",
        TypeWidened = "type-widened": "another type is allowed",
        EnumNarrowed = "enum-narrowed": "a value is no longer allowed",
        EnumWidened = "enum-widened": "another value is allowed",
        RequiredAdded = "required-added": "a property is now required",
        RequiredRemoved = "required-removed": "a property is no longer required",
        PropertyRemoved = "property-removed": "a property is no longer taken",
        PropertyAdded = "property-added": "a property is new",
        BoundTightened = "bound-tightened": "a limit on size or value allows less",
        BoundLoosened = "bound-loosened": "a limit on size or value allows more",
        PatternTightened = "pattern-tightened": "a pattern refuses strings that were allowed",
        PatternLoosened = "pattern-loosened": "strings are allowed that a pattern refused",
        UnionNarrowed = "union-narrowed": "no branch of a union takes what one did",
        UnionWidened = "union-widened": "a union takes what no branch did",
        ConstraintAdded = "constraint-added": "some other keyword refuses more",
        ConstraintRemoved = "constraint-removed": "some other keyword refuses less",
        SchemaRespelled = "schema-respelled": "a schema is written another way",
        SchemaUndecided = "schema-undecided": "a schema changed in a way that is not understood",
        TextChanged = "text-changed": "a description, a title or another note changed",
        DefaultChanged = "default-changed": "a default changed",
        FormatChanged = "format-changed": "a format changed",
        HintRelaxed = "hint-relaxed": "a tool claims to be safer than it did",
        HintChanged = "hint-changed": "a hint changed, and not toward running without approval",
        TaskRequired = "task-required": "a tool can now be run only as a task",
        HintIdle = "hint-idle": "a hint changed that has no effect on a read-only tool",
        SchemaRefused = "schema-refused": "the official clients refuse a schema, and with it the whole list",
        ClientRefuses = "client-refuses": "a client that was named now refuses a tool",
        ResultFieldRemoved = "result-field-removed": "a result no longer declares a field",
        FormatSpelledOut = "format-spelled-out": "a pattern has appeared beside a format",
        PromptRemoved = "prompt-removed": "a prompt is gone",
        PromptAdded = "prompt-added": "a prompt is new",
        PromptArgumentRequired = "prompt-argument-required": "a prompt now requires an argument",
        ServerAdded = "server-added": "a server is new",
        ServerMoved = "server-moved": "a server is at another origin",
        ServerUnread = "server-unread": "a server needs a login, so it was not compared",
    }
}

impl Rule {
    /// For a constraint of the new schema that refuses a value which the old one allowed.
    pub(super) fn narrowing(kind: ConstraintKind) -> Self {
        match kind {
            ConstraintKind::Type => Self::TypeNarrowed,
            ConstraintKind::Enum => Self::EnumNarrowed,
            ConstraintKind::Required => Self::RequiredAdded,
            ConstraintKind::Property => Self::PropertyRemoved,
            ConstraintKind::Bound => Self::BoundTightened,
            ConstraintKind::Pattern => Self::PatternTightened,
            ConstraintKind::Union => Self::UnionNarrowed,
            ConstraintKind::Other => Self::ConstraintAdded,
        }
    }

    /// For a constraint of the old schema that refused a value which the new one allows.
    pub(super) fn widening(kind: ConstraintKind) -> Self {
        match kind {
            ConstraintKind::Type => Self::TypeWidened,
            ConstraintKind::Enum => Self::EnumWidened,
            ConstraintKind::Required => Self::RequiredRemoved,
            ConstraintKind::Property => Self::PropertyAdded,
            ConstraintKind::Bound => Self::BoundLoosened,
            ConstraintKind::Pattern => Self::PatternLoosened,
            ConstraintKind::Union => Self::UnionWidened,
            ConstraintKind::Other => Self::ConstraintRemoved,
        }
    }

    /// Its class, why it has that class, and what to do.
    pub const fn explanation(self) -> &'static str {
        use Rule::*;
        match self {
            ToolRemoved => "Breaking: every call to it fails. Keep the old name until its callers have moved.",
            ToolAdded => {
                "A selection risk: no call fails, but a model may now pick this tool where it picked another, and \
                 every conversation pays for its tokens. Check the tools that it overlaps."
            }
            ToolDuplicated => "Undecided: a client may keep any one of them. Give each tool a name of its own.",
            OutputSchemaRemoved => {
                "Breaking: callers that read structured results are promised none. Declare it again."
            }
            OutputSchemaAdded => "Compatible: it promises something where nothing was promised.",
            TypeNarrowed | EnumNarrowed | RequiredAdded | PropertyRemoved | BoundTightened | PatternTightened
            | UnionNarrowed | ConstraintAdded => {
                "Breaking in an input schema: the witness is a call that was valid and no longer is. Go on taking it, \
                 or move its callers first. Compatible in an output schema, where it only promises more."
            }
            PropertyAdded => {
                "Compatible in an input schema, and in an output schema that was open to other properties. Breaking \
                 where the old output schema forbade them: the witness is a result that old callers refuse."
            }
            TypeWidened | EnumWidened | RequiredRemoved | BoundLoosened | PatternLoosened | UnionWidened
            | ConstraintRemoved => {
                "Compatible in an input schema, which takes every old call. Breaking in an output schema: the witness \
                 is a result that is now possible and that old callers refuse. Let them expect it first."
            }
            SchemaRespelled => "Cosmetic: it is proved that both spellings allow just the same values.",
            SchemaUndecided => {
                "Undecided: a schema is invalid, has a remote or looping $ref, or is past the limit of work. The detail \
                 says which. Mend that, or review the change by eye and accept its fingerprint."
            }
            TextChanged => {
                "Wording: no call fails, but a model follows this text, so read the edit as you would a change to a \
                 prompt. An edit of digits alone, such as a count or a date, is marked."
            }
            DefaultChanged => "Wording: a call that leaves the argument out is still valid, and may do something else.",
            FormatChanged => "Wording: a format is not asserted, though a server may check it all the same.",
            HintRelaxed => {
                "An approval risk: clients may run a tool that is read-only, idempotent, not destructive or \
                 closed-world without asking. Check that the claim is true."
            }
            HintChanged => "Wording: a client may ask for approval more often, and no less often.",
            TaskRequired => "Undecided: a client without tasks can no longer call it. Check that yours has them.",
            HintIdle => "Cosmetic: clients ignore whether a read-only tool is destructive or idempotent.",
            SchemaRefused => {
                "Breaking: an input or output schema must have the type object, and must compile. A schema with only $schema in it often comes of a schema library that is newer than the SDK."
            }
            ClientRefuses => {
                "Breaking for the client that --client names, which often drops the server's other tools too."
            }
            ResultFieldRemoved => {
                "Undecided: every result is still valid, but a caller may have read that field. Check yours."
            }
            FormatSpelledOut => {
                "Wording: schema generators add such a pattern when they are upgraded. Check that it takes your values."
            }
            PromptRemoved => "Breaking: every request for it fails.",
            PromptAdded => "Wording: users and models will read its text.",
            PromptArgumentRequired => {
                "Breaking: the witness is the arguments of a request that was valid and no longer is."
            }
            ServerAdded => {
                "An approval risk: it gets the calls and the data that a model gives it. Approve it, or take it out."
            }
            ServerMoved => {
                "An approval risk: the same name now sends your data to another place. Check that you meant it to."
            }
            ServerUnread => {
                "Undecided: nothing is known of its tools. Give its entry in the config a credential, or accept the fingerprint to leave it unchecked."
            }
        }
    }
}
