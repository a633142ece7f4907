//! Views for a server's operator. Nothing here makes a request.

pub mod callers;
pub mod read_back;
