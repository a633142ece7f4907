//! How long work tells its caller what it is doing. The command line draws it, and tests ignore it.

/// Where a stage reports while it works.
pub trait Progress {
    /// `total` is `None` where it cannot be known, as in a walk over a catalogue.
    fn advance(&self, what: &'static str, done: u64, total: Option<u64>);

    fn notice(&self, message: &str);
}

/// Reports nothing.
impl Progress for () {
    fn advance(&self, _: &'static str, _: u64, _: Option<u64>) {}

    fn notice(&self, _: &str) {}
}
