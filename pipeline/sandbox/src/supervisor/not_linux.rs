//! Without Linux there is no sandbox, and so the supervisor refuses to go on.

use std::io;

pub(super) fn hide_this_process() -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(super) fn deny_calls() -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
