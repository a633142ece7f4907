//! The conversation with a server over its standard input and output.

use census_model::{Method, evidence::Received, row::Skip};

use crate::{
    Ask, Awaited, Conclusion, Input, Machine, Need, Step,
    ask::Call,
    conversation::{Conversation, Turn},
    reply::{self, Reply},
};

/// Its only need is [`Need::Send`], and the answer to that is an [`Input::Stream`] of one line or none.
pub struct Piped {
    conversation: Conversation,
    ask: Ask,
}

impl Piped {
    pub fn new(method: &'static Method) -> Result<Self, url::ParseError> {
        let (conversation, ask) = Conversation::open("stdio:server".parse()?, false, method);
        Ok(Self { conversation, ask })
    }

    /// Whether a line of output is the answer to `ask`, as opposed to a notification, a log line or a late answer.
    pub fn answers(ask: &Ask, line: &str) -> bool {
        matches!(ask.awaited(), Awaited::Answer(id) if reply::is_answer(line, id))
    }

    /// The same for a request that is not the conversation's.
    pub fn answers_id(id: u32, line: &str) -> bool {
        reply::is_answer(line, id)
    }

    /// Servers of the legacy era may meet this request with silence, or by exiting.
    pub fn is_discovery(ask: &Ask) -> bool {
        ask.call == Call::Discover
    }

    fn hear(&mut self, received: &Received) -> Step<Conclusion> {
        match self.conversation.advance(&self.ask, Reply::of_stream(received, self.ask.awaited())) {
            Turn::Send(ask) => {
                self.ask = ask;
                self.start()
            }
            Turn::Done(finding) => Step::Done(Conclusion::Measured(finding)),
            Turn::Listen => Step::Done(self.abandon()),
        }
    }
}

impl Machine for Piped {
    type Outcome = Conclusion;

    fn start(&mut self) -> Step<Conclusion> {
        Step::Need(Need::Send(self.ask.clone()))
    }

    fn advance(&mut self, input: Input<'_>) -> Step<Conclusion> {
        match input {
            Input::Stream(received) => self.hear(received),
            _ => Step::Done(self.abandon()),
        }
    }

    fn abandon(&mut self) -> Conclusion {
        self.conversation.cut_short(Skip::NotObserved)
    }
}
