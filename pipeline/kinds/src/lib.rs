//! Each kind of census: how its evidence becomes rows, and its rows become figures.

pub mod remote;
