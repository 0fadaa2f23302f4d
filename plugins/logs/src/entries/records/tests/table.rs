use super::*;

const CLEAN: &str =
    "Time,Level,Message\n2025-03-12 10:00:00,INFO,started\n2025-03-12 10:00:01,ERROR,\"no \"\"room\"\"\n  at main\"\n";
const RECORDS: [&str; 2] = [
    r#"{"Time":"2025-03-12 10:00:00","Level":"INFO","Message":"started"}"#,
    r#"{"Time":"2025-03-12 10:00:01","Level":"ERROR","Message":"no \"room\"\n  at main"}"#,
];

#[test]
fn a_table_gives_the_same_records_however_it_was_saved() {
    for delimiter in [",", ";", "\t", "|"] {
        for text in [
            CLEAN.to_owned(),
            CLEAN.trim_end().to_owned(),
            format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
            format!("sep=,\n{CLEAN}"),
            format!("#TYPE Event\n\n,,\n{CLEAN}\n,,\n"),
            CLEAN.replace("started\n", "started\n\n\u{feff}Time,Level,Message\n"),
            CLEAN.replace("started\n", "started,,\n"),
            CLEAN.replace("Time,Level,Message", r#""Time","Level","Message""#),
        ] {
            assert_eq!(read(&text.replace(',', delimiter)), RECORDS, "{text}");
        }
    }
}

#[test]
fn titles_are_dropped_but_entries_above_the_header_and_footers_are_plain_lines() {
    let text = format!("Shop \"errors\nERROR at 10\n\n{CLEAN}2 rows\n");
    assert_eq!(read(&text), ["ERROR at 10", RECORDS[0], RECORDS[1], "2 rows"]);
    let lines: Vec<_> = places(&text).iter().map(|place| place.1).collect();
    assert_eq!(lines, [1, 4, 5, 7]);
}

#[test]
fn the_time_and_the_level_are_found_under_any_name() {
    for (text, record) in [
        (
            "DATE,TIME,msg\n2025-03-12,10:00:00,up",
            r#"{"timestamp":"2025-03-12 10:00:00","DATE":"2025-03-12","TIME":"10:00:00","msg":"up"}"#,
        ),
        (
            "Zeit;Stufe;Text\n12.03.2025 10:00:00;WARN;a, b",
            r#"{"timestamp":"12.03.2025 10:00:00","level":"WARN","Zeit":"12.03.2025 10:00:00","Stufe":"WARN","Text":"a, b"}"#,
        ),
        (
            "\"@timestamp\",message\n\"Mar 12, 2025 @ 10:00:04.400\",up",
            r#"{"@timestamp":"Mar 12, 2025 @ 10:00:04.400","message":"up"}"#,
        ),
        (
            "id,created_at\n1234567890,1741773600",
            r#"{"timestamp":"1741773600","id":"1234567890","created_at":"1741773600"}"#,
        ),
        (
            "Level,Time,Source\nError,3/12/2025 9:00:00 AM,Disk,\"Bad block\"",
            r#"{"Level":"Error","Time":"3/12/2025 9:00:00 AM","Source":"Disk","message":"Bad block"}"#,
        ),
        (
            "time,level,message\n2025-03-12 10:00:00,123,ERROR,a, b",
            r#"{"time":"2025-03-12 10:00:00,123","level":"ERROR","message":"a, b"}"#,
        ),
        ("| level | msg |\n|---|---|\n| warn | low |", r#"{"level":"warn","msg":"low"}"#),
    ] {
        assert_eq!(read(text), [record]);
    }
}

#[test]
fn a_second_table_may_have_other_columns() {
    let texts = read(&format!("{CLEAN}msg,time\nup,2025-03-12 10:00:02\n"));
    assert_eq!(texts[2..], [r#"{"msg":"up","time":"2025-03-12 10:00:02"}"#]);
    assert_eq!(read(&format!("msg,time\nup,2025-03-12 10:00:02\n{CLEAN}"))[1..], RECORDS);
}

#[test]
fn columns_with_no_header_are_known_by_their_values() {
    let row = |level: &str, message: &str, query: &str| {
        format!(
            "2025-03-12 10:00:01.123 UTC,\"app\",41,\"idle in transaction\",2025-03-12 09:00:00 UTC,{level},00000,\
             \"{message}\",,{query},\"client backend\"\n"
        )
    };
    let text = row("LOG", "checkpoint starting: time", "") + &row("ERROR", "division by zero", "\"SELECT 1,\n1/0\"");
    let records: Vec<serde_json::Value> = read(&text).iter().map(|text| serde_json::from_str(text).unwrap()).collect();
    assert_eq!([&records[0]["level"], &records[1]["level"]], ["info", "ERROR"]);
    assert_eq!(records[1]["timestamp"], "2025-03-12 10:00:01.123 UTC");
    assert_eq!(records[1]["message"], "division by zero");
    assert_eq!(records[1]["column10"], "SELECT 1,\n1/0");
}

#[test]
fn text_logs_that_hold_delimiters_are_not_framed() {
    assert_lines(&[
        "2025-03-12 06:40:01,123 ERROR a, b, c, d, e",
        "2025-03-12 06:40:01,123 - app - ERROR - got 1,\"a\",3",
        "Starting up, please wait\n2025-03-12 06:40:01,123 ERROR no room",
        "host,port\n2025-03-12 06:40:01,123 ERROR no room",
        "2025-03-12T10:00:00.000Z\tERROR\tmain.go:12\tno reply\t{\"a\": 1, \"b\": 2}\nmain.run\n\t/src/main.go:12",
        "2025-03-12T10:00:00.000Z\tINFO\tmain.go:12\tstarted",
        "2025-03-12 10:00:00.000 | ERROR    | app:run:12 - no room",
        "2025-03-12 10:00:00.0000|ERROR|Shop.Cart|no room",
        "INFO|app|started\nWARN|app|slow",
        "2025-03-12 10:00:00, Info                  CBS    Loaded a, b",
        "Mar 12 10:00:00 host app[1]: a,b,c,d,e,f",
        "time=2025-03-12T10:00:00Z, level=info, msg=up",
        r#"192.0.2.1 - - [12/Mar/2025:10:00:00 +0000] "GET /a,b,c HTTP/1.1" 200 1 "-" "A (B; C; D, E)""#,
        "name,city\nAda,London",
    ]);
}

#[test]
fn an_unclosed_quote_costs_only_its_own_row() {
    let broken = "time,level,message\n2025-03-12 10:00:00,ERROR,\"no end\n";
    let plain = "2025-03-12 10:00:01,INFO,up\n";
    let quoted = "2025-03-12 10:00:01,INFO,\"up\"\n";
    for (row, count) in [(plain, 2), (plain, 500), (quoted, 2)] {
        let (texts, fault) = read_faulty(&format!("{broken}{}", row.repeat(count)), 1000);
        assert_eq!(texts.len(), 1 + count);
        assert!(texts[0].ends_with(r#""no end"}"#) && texts[count].ends_with(r#""up"}"#), "{texts:?}");
        assert!(fault.contains("line 2") && fault.contains("1000 bytes"), "{fault}");
    }
}

#[test]
fn a_file_of_unclosed_quotes_takes_linear_time() {
    let (texts, _) = read_faulty(&format!("{CLEAN}{}", "1\",x,\"y\n".repeat(20_000)), LIMIT);
    assert_eq!(texts.len(), 20_002);
}

#[test]
fn a_long_row_is_cut_to_valid_json() {
    let mut records = open(&format!("{CLEAN}2025-03-12 10:00:02,INFO,{}\n{CLEAN}", "é\u{1}".repeat(500)), 200);
    let mut cuts = Vec::new();
    while let Some(record) = records.next() {
        assert!(record.text.len() <= 200 && serde_json::from_slice::<serde_json::Value>(record.text).is_ok());
        cuts.push(record.was_cut);
    }
    assert_eq!(cuts, [false, false, true, false, false]);
}
