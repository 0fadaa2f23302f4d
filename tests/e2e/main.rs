//! End-to-end tests of the real binary. They are one crate, so that they link once.

mod support;

mod cli;
