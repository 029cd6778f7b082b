//! Random and damaged input for the parsers. `FUZZ_SEED` chooses the cases, and `FUZZ_TIMES` multiplies their number.

mod addresses;
mod documents;
mod frames;
mod inputs;
mod models;
mod stored;
mod wire;

use std::env;

use mountbus_tests::Server;
use proptest::{
    strategy::Strategy,
    test_runner::{Config, RngSeed, TestRunner},
};
use tokio::{runtime::Handle, task::block_in_place};

use crate::load::MIB;

fn number(variable: &str) -> u32 {
    env::var(variable).map_or(1, |number| number.parse().expect("a whole number"))
}

/// A failure is shrunk, and then shown with its input.
#[track_caller]
fn check<S: Strategy>(cases: u32, inputs: S, property: impl Fn(S::Value)) {
    let mut runner = TestRunner::new(Config {
        cases: cases * number("FUZZ_TIMES"),
        rng_seed: RngSeed::Fixed(number("FUZZ_SEED").into()),
        max_shrink_iters: 200,
        failure_persistence: None,
        ..Config::default()
    });
    let outcome = runner.run(&inputs, |input| {
        property(input);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// It needs a runtime of several threads.
fn check_async<S: Strategy>(cases: u32, inputs: S, property: impl AsyncFn(S::Value)) {
    block_in_place(|| check(cases, inputs, |input| Handle::current().block_on(property(input))));
}

/// No input was large, so nothing may have taken much memory, and nothing may have panicked on any thread.
async fn assert_unharmed(server: Server) {
    let peak = server.process.peak_memory();
    assert!(peak < 400 * MIB as u64, "it took {peak} bytes");
    let log = server.stop().await.stderr;
    assert!(!log.contains("panicked"), "{log}");
}
