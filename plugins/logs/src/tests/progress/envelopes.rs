//! Logs in envelopes, logs with no cuts, and logs that keep being rotated.

use std::fs;

use cubby_sdk::testing::Host;

use super::{ask_until, set_written, within};
use crate::entries::Sizes;
use crate::query::Search;
use crate::sources::files::{Files, run_piece};
use crate::sources::{Found, Source};
use crate::tests::cuts::docker;
use crate::tests::grant;

fn call(ticks: u64) -> Found {
    let sizes = Sizes { step: 500, block: 1000, piece: 2000, cached_file: 0, reach: 300, ..Sizes::default() };
    within(ticks, || Files::open(None, sizes).unwrap().search(&Search::default()).unwrap())
}

fn is_complete(found: &Found) -> bool {
    !found.coverage.is_partial
}

fn fine(count: usize) -> String {
    docker("2025-03-12T10:00:01Z INFO fine\n", "stdout").repeat(count)
}

#[test]
fn each_call_gets_further_in_a_docker_log() {
    let folder = grant(&[("app.log", fine(2000).as_bytes())]);
    set_written(&folder.path().join("app.log"), 0);
    Host::new().read(folder.path()).pieces(2, run_piece).install();
    let totals: Vec<u64> = ask_until(|| call(120), is_complete).iter().map(|found| found.total).collect();
    assert!(totals.len() > 2 && totals.is_sorted_by(|a, b| a < b) && totals.ends_with(&[2000]), "{totals:?}");
}

#[test]
fn fragments_on_either_side_of_where_a_call_stopped_are_joined() {
    let text = [fine(150), docker("ERROR over quo", "stderr"), fine(60), docker("ta\n", "stderr"), fine(150)].concat();
    for ticks in (70..130).step_by(3) {
        let folder = grant(&[("app.log", text.as_bytes())]);
        set_written(&folder.path().join("app.log"), 0);
        Host::new().read(folder.path()).pieces(1, run_piece).install();
        assert_eq!(ask_until(|| call(ticks), is_complete).pop().unwrap().total, 361, "{ticks}");
    }
}

#[test]
fn a_long_log_with_no_cuts_is_read_from_its_start() {
    let _folder = grant(&[("app.log", "10:00:01.000 INFO fine\n".repeat(20_000).as_bytes())]);
    let found = call(80);
    assert!(found.coverage.is_partial && found.total > 500, "{}", found.total);
}

#[test]
fn a_small_log_that_is_rotated_before_every_call_does_not_undo_the_work_on_a_large_one() {
    let folder = grant(&[("app.log", fine(2000).as_bytes())]);
    set_written(&folder.path().join("app.log"), 0);
    Host::new().read(folder.path()).pieces(2, run_piece).install();
    let mut calls = 0;
    let ask = || {
        calls += 1;
        fs::write(folder.path().join("busy.log"), format!("2025-03-12T10:00:01Z INFO call {calls}\n").repeat(200))
            .unwrap();
        call(200)
    };
    assert_eq!(ask_until(ask, is_complete).pop().unwrap().total, 2200);
}
