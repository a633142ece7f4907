//! The MCP conversation with a server over its standard input and output. There is nothing to guard or to redirect.

use census_model::{Method, row::Skip};

use crate::{
    Awaited, Conclusion, Input, Machine, Need, ProbeRequest, Step,
    conformance::PING_ID,
    conversation::{Action, Conversation},
    jsonrpc::{self, ServerRequest},
    reply::Reply,
    request::Call,
};

/// Its only need is [`Need::Send`], and the answer to that is an [`Input::Stream`] of one line or none.
pub struct Piped {
    conversation: Conversation,
    request: ProbeRequest,
}

impl Piped {
    pub fn new(method: &'static Method) -> Result<Self, url::ParseError> {
        let (conversation, request) = Conversation::open("stdio:server".parse()?, false, method);
        Ok(Self { conversation, request })
    }

    /// After the tools, it lists the prompts and the resources that the server declares.
    pub fn with_inventory(mut self, takes_inventory: bool) -> Self {
        self.conversation.takes_inventory = takes_inventory;
        self
    }

    /// A ping, to follow a conversation of the legacy era.
    pub fn ping(after: &ProbeRequest) -> ProbeRequest {
        ProbeRequest { call: Call::Ping, id: PING_ID, ..after.clone() }
    }

    /// Whether a line of output is the answer to `request`, as opposed to a notification, a log line or a late answer.
    pub fn answers(request: &ProbeRequest, line: &str) -> bool {
        request.awaited().answer_id().is_some_and(|id| jsonrpc::is_answer(line, id))
    }

    /// What to write back if `line` is a request that the server makes while the answer to `request` is awaited.
    pub fn answer_to_server(request: &ProbeRequest, line: &str) -> Option<String> {
        if !matches!(request.awaited(), Awaited::AnswerOrRequest(_)) {
            return None;
        }
        Some(ServerRequest::find(line)?.answer())
    }

    /// The same for a request that is not the conversation's.
    pub fn answers_id(id: u32, line: &str) -> bool {
        jsonrpc::is_answer(line, id)
    }

    /// Servers of the legacy era may meet this request with silence, or by exiting.
    pub fn is_discovery(request: &ProbeRequest) -> bool {
        request.call == Call::Discover
    }
}

impl Machine for Piped {
    type Outcome = Conclusion;

    fn start(&mut self) -> Step<Conclusion> {
        Step::Need(Need::Send(self.request.clone()))
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Conclusion> {
        let Input::Stream(received) = input else { return Step::Done(self.abandon()) };
        let reply = Reply::of_stream(received, self.request.awaited());
        match self.conversation.on_reply(&self.request, reply) {
            Action::Send(request) => {
                self.request = request;
                self.start()
            }
            Action::Done(finding) => Step::Done(Conclusion::Measured(finding)),
            Action::Listen(_) | Action::NotObserved => Step::Done(self.abandon()),
        }
    }

    fn abandon(&mut self) -> Conclusion {
        self.conversation.cut_short(Skip::NotObserved)
    }
}
