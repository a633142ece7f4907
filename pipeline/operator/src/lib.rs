//! Tools for those who run or depend on a server: `check`, `snapshot`, `read-back` and `callers`.

pub mod audit;
pub mod callers;
pub mod direct;
pub mod read_back;
