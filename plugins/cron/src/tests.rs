use super::*;

fn parse(input: &str, from: &str) -> String {
    let timezone = Some("America/New_York".into());
    let report = cron_parse(Parse { input: input.into(), timezone, from: Some(from.into()), count: 3 });
    report.unwrap_or_else(|error| error.to_string())
}

/// Each run from its month to its offset.
fn runs(input: &str, from: &str) -> Vec<String> {
    parse(input, from).lines().filter(|line| line.starts_with("20")).map(|line| line[5..22].into()).collect()
}

#[test]
fn names_seconds_and_nicknames_are_read() {
    assert_eq!(runs("30 9 * jan mon-FRI", "2024-01-05")[..2], ["01-05T09:30:00-05", "01-08T09:30:00-05"]);
    assert_eq!(runs("0/20 * * * * ?", "2024-01-01T05:00:00.5Z")[..2], ["01-01T00:00:20-05", "01-01T00:00:40-05"]);
    assert_eq!(runs("@daily", "2024-02-28 00:00")[0], "02-29T00:00:00-05");
    assert!(parse("30 9 * * 1", "2024-01-01").starts_with("At 09:30, on Monday"), "{}", parse("30 9 * * 1", ""));
}

#[test]
fn either_day_field_is_enough() {
    assert_eq!(runs("0 0 13 * 5", "2024-01-06"), ["01-12T00:00:00-05", "01-13T00:00:00-05", "01-19T00:00:00-05"]);
    assert!(parse("0 0 13 * 5", "").contains("either one") && !parse("0 0 13 * *", "").contains("either one"));
    assert!(parse("0 0 */2 * 5", "").contains("Vixie"));
}

#[test]
fn daylight_saving_neither_drops_nor_doubles_a_fixed_job() {
    assert_eq!(runs("30 2 * * *", "2024-03-09"), ["03-09T02:30:00-05", "03-10T03:00:00-04", "03-11T02:30:00-04"]);
    assert_eq!(runs("30 1 * * *", "2024-11-03")[..2], ["11-03T01:30:00-04", "11-04T01:30:00-05"]);
    assert_eq!(runs("0 * * * *", "2024-11-03"), ["11-03T01:00:00-04", "11-03T01:00:00-05", "11-03T02:00:00-05"]);
    assert!(parse("30 2 * * *", "2024-03-09").contains("clocks change"));
}

#[test]
fn impossible_schedules_say_so() {
    assert!(parse("0 0 30 2 *", "").contains("None: no later date"));
    for input in ["* * *", "60 * * * *", "*/0 * * * *", "@reboot", "0 0 * * * /bin/job", "é é é é é"] {
        assert!(parse(input, "").starts_with("`input` is not"), "{input}");
    }
    assert!(parse("@daily", "tomorrow").starts_with("`from`"));
}
