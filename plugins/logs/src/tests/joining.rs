//! Which lines are one entry, and which time an entry with no stamp takes.

use super::samples::{DATED, column, entries_of};

#[track_caller]
fn assert_levels(text: &str, expected: &[&str]) {
    assert_eq!(column(&entries_of(text), "level"), expected, "{text}");
}

#[test]
fn an_errors_message_keeps_its_lines_but_not_the_entries_after_it() {
    let error = "2025-03-12 10:00:01 ERROR the build failed";
    assert_levels(&format!("{error}\nerror: no such target\nwarning: unused"), &["error"]);
    assert_levels(&format!("{error}\ninfo: Shop[0]\n      up\nfail: Shop[0]\n      down"), &["error", "info", "error"]);
    assert_levels("2025-03-12 10:00:01 WARN slow\nerror: lost", &["warn", "error"]);
}

#[test]
fn each_printed_stack_is_an_entry() {
    let stack = "Error: low\n    at pay (/srv/a.js:1:7)\n";
    assert_levels(&stack.repeat(3), &["fatal"; 3]);
    assert_levels("Error: one\nError: two", &["error"; 2]);
    let traceback = "Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 1\n";
    assert_levels(&format!("{traceback}\nDuring handling of the above exception:\n\n{traceback}"), &["fatal"]);
    assert_levels(&traceback.repeat(2), &["fatal"; 2]);
}

#[test]
fn lambdas_own_lines_are_entries() {
    let text = "START RequestId: 8f Version: $LATEST\n2025-03-12T10:00:01.000Z\t8f\tERROR\tlow\n\
        END RequestId: 8f\nREPORT RequestId: 8f\tDuration: 2.1 ms";
    assert_levels(text, &["info", "error", "info", "info"]);
}

#[test]
fn slow_queries_in_one_second_are_apart() {
    let query = "# User@Host: a[a] @ b []\n# Query_time: 4.2\nSET timestamp=1741773601;\nSELECT 1;\n";
    let entries = entries_of(&format!("# Time: 250312 10:00:01\n{query}{query}"));
    assert_eq!(column(&entries, "timestamp"), [DATED; 2]);
}

#[test]
fn an_object_under_a_line_of_text_is_its_data_unless_it_is_a_whole_record() {
    let line = "2025-03-12 10:00:01 INFO the reply was";
    assert_levels(&format!("{line}\n{{\n  \"level\": \"error\"\n}}\nand no more"), &["info"]);
    assert_levels(&format!("{line}\n{{\n  \"level\": \"error\",\n  \"time\": \"{DATED}\"\n}}"), &["info", "error"]);
    assert_levels(&format!("{{\n  \"never\": \"closed\"\n{line}"), &["", "info"]);
}

#[test]
fn an_entry_with_no_stamp_takes_the_last_time_however_far_back() {
    let entries = entries_of(&format!("2025-03-12 10:00:01 INFO up\n{}ERROR:    low", "INFO:     ok\n".repeat(300)));
    let last = entries.last().unwrap();
    assert_eq!((&last["timestamp"], &last["time_inferred"]), (&DATED.into(), &true.into()));
}

#[test]
fn plain_syslog_messages_are_never_joined() {
    let text = "Mar 12 10:00:01 a sshd[7]: error: low\nMar 12 10:00:01 a sshd[7]: Connection closed\n\
        Mar 12 10:00:01 a kernel: Call Trace:\nMar 12 10:00:01 a kernel:  dump_stack";
    assert_levels(text, &["error", "", "", ""]);
}

#[test]
fn data_in_a_message_starts_no_entry() {
    let rows = "1500000000,bob\n00:00:05 elapsed\nlogging.level.root: ERROR\nerror: false\nAlert: none";
    let hook = "{\n  \"type\": \"error\",\n  \"created_at\": \"2019-01-01T00:00:00Z\"\n}";
    let entries = entries_of(&format!("2025-03-12 10:00:01 INFO got\n{rows}\n{hook}\npanic: low"));
    assert_eq!((column(&entries, "level"), column(&entries, "timestamp")), (vec!["info", "fatal"], vec![DATED; 2]));
    assert_levels("2025-03-12 10:00:01 started\n10:00:05 first step\n10:00:09 second step", &[""; 3]);
}

#[test]
fn a_quoted_traceback_is_part_of_its_error_but_a_crash_after_other_output_is_not() {
    let traceback = "Traceback (most recent call last):\n  File \"a.py\", line 1\nWorkerError: low\n";
    assert_levels(&format!("2025-03-12 10:00:01 ERROR lost\n{traceback}\"\"\"\n{traceback}\"\"\""), &["error"]);
    assert_levels("ERROR low\nclosing the day\npanic: low", &["error", "fatal"]);
}
