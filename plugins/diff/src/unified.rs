use std::time::{Duration, Instant};

use cubby_sdk::call;
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, capture_diff_slices_deadline, group_diff_ops};

const CONTEXT_LINES: usize = 3;
/// After this the diff is still right, but may not be the shortest.
const SEARCH_TIME: Duration = Duration::from_secs(3);

pub fn diff(original: &str, modified: &str) -> String {
    // Only LF ends a line for `patch`. The library's own splitter also ends one at a lone CR.
    let [old, new] = [original, modified].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let deadline = Instant::now() + SEARCH_TIME.min(call::time_left() / 2);
    // The heuristic variant splits unevenly, and overflows the stack on long texts that differ throughout.
    let operations = capture_diff_slices_deadline(Algorithm::RawMyers, &old, &new, Some(deadline));

    let mut patch = String::from("--- original\n+++ modified\n");
    for hunk in group_diff_ops(operations, CONTEXT_LINES) {
        patch += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            patch += &format!("{}{}", change.tag(), change.value());
            if !patch.ends_with('\n') {
                patch += "\n\\ No newline at end of file\n";
            }
        }
    }
    patch
}

#[cfg(test)]
mod tests {
    use super::diff;

    #[test]
    fn a_missing_final_newline_is_marked() {
        let expected = "--- original\n+++ modified\n@@ -1,2 +1,2 @@\n a\n-b\r\n\\ No newline at end of file\n+b\r\n";
        assert_eq!(diff("a\nb\r", "a\nb\r\n"), expected);
        assert_eq!(diff("", "a\n"), "--- original\n+++ modified\n@@ -0,0 +1 @@\n+a\n");
    }
}
