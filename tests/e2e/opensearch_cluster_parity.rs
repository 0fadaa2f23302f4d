//! The same entries, in files and in a real cluster, give the same answers.

use serde_json::{Value, json};

use crate::opensearch_support::{Random, address, ask, awkward_entries, configure, create_index, load, random_query};
use crate::support::{Client, Scratch};

const QUERIES: usize = 120;

/// Where an entry is kept differs, and so does the order of those with one time.
pub fn without(mut object: Value, keys: &[&str]) -> Value {
    object.as_object_mut().unwrap().retain(|key, _| !keys.contains(&key.as_str()));
    object
}

pub fn sorted(items: &[Value], keys: &[&str]) -> Vec<String> {
    let mut items: Vec<String> = items.iter().map(|item| without(item.clone(), keys).to_string()).collect();
    items.sort();
    items
}

/// What must be the same from any source, with the entries of every page.
pub fn answer(client: &mut Client, source: &str, query: &Value) -> Value {
    let mut query = query.clone();
    query["source"] = source.into();
    query["limit"] = 500.into();
    let first = ask(client, "query_logs", &query);
    assert_eq!((&first["source"], &first["complete"]), (&json!(source), &json!(true)), "{query}: {first}");
    let (mut entries, mut page) = (Vec::new(), first.clone());
    loop {
        entries.append(page["entries"].as_array_mut().unwrap());
        let Some(cursor) = page.get("next_cursor") else { break };
        query["cursor"] = cursor.clone();
        page = ask(client, "query_logs", &query);
    }
    assert_eq!(first["total"], entries.len(), "{query}");
    let (summary, empty) = (&first["summary"], &first["empty"]);
    json!({
        "total": first["total"],
        "understood": without(first["query"].clone(), &["now", "newest_entry_age_seconds"]),
        "counts": [summary["by_level"], summary["by_service"], summary["bucket_seconds"], summary["buckets"]],
        "patterns": (first["total"].as_u64() <= Some(500)).then_some(&summary["pattern_count"]),
        "empty": [empty["reason"], empty["suggestions"], empty["remaining"], empty["before"]["timestamp"], empty["after"]["timestamp"]],
        "times": entries.iter().map(|entry| &entry["timestamp"]).collect::<Vec<_>>(),
        "entries": sorted(&entries, &["file", "line", "index", "id"]),
    })
}

#[test]
#[ignore = "needs OpenSearch; .ci/run runs it"]
fn files_and_a_cluster_agree_whatever_the_mapping() {
    let strings_as = |mapping: Value| json!([{"strings": {"match_mapping_type": "string", "mapping": mapping}}]);
    let keyword = json!({"type": "keyword"});
    let mappings = [
        ("dynamic", json!({})),
        (
            "ecs",
            json!({
                "dynamic_templates": strings_as(json!({"type": "keyword", "ignore_above": 1024})),
                "properties": {"@timestamp": {"type": "date"}, "message": {"type": "match_only_text"}},
            }),
        ),
        (
            "nanos",
            json!({"properties": {
                "@timestamp": {"type": "date_nanos"}, "message": {"type": "wildcard"}, "user": {"type": "text"},
                "level": keyword, "service": {"properties": {"name": keyword}}, "http": {"type": "object", "enabled": false},
            }}),
        ),
    ];
    let entries = awkward_entries(1500);
    for (number, (name, mapping)) in mappings.iter().enumerate() {
        create_index(&format!("parity-{name}"), 3, mapping);
        load(&format!("parity-{name}"), &entries);
        // As after a change of template: one pattern, whose indices disagree.
        create_index(&format!("mixed-{name}"), 2, mapping);
        load(&format!("mixed-{name}"), entries.iter().skip(number).step_by(mappings.len()));
    }
    let scratch = Scratch::new();
    for (number, half) in entries.chunks(entries.len() / 2).enumerate() {
        // Those with no time go first, because in a file they would take the time of the entry above.
        let mut half = half.to_vec();
        half.sort_by_key(|entry| entry.get("@timestamp").is_some());
        scratch.write(&format!("logs/{number}.log"), half.iter().map(|entry| format!("{entry}\n")).collect::<String>());
    }
    let sources = [
        ("dynamic", "index = 'parity-dynamic'"),
        ("ecs", "index = 'parity-ecs'"),
        ("nanos", "index = 'parity-nanos'"),
        ("mixed", "index = 'mixed-*'"),
    ];
    configure(&scratch, &address(), "timeout = '120s'", &sources);
    let mut client = scratch.serve(&["--only", "logs", "--logs", &scratch.arg("logs")]);

    let (mut random, mut reasons, mut differences) = (Random(1), Vec::new(), Vec::new());
    for _ in 0..QUERIES {
        let query = random_query(&mut random);
        let expected = answer(&mut client, "files", &query);
        reasons.push(expected["empty"][0].as_str().unwrap_or("matched").to_owned());
        for (source, _) in sources {
            let actual = answer(&mut client, source, &query);
            let differing = expected.as_object().unwrap().iter().find(|(part, value)| actual[part] != **value);
            differences.extend(differing.map(|(part, value)| {
                format!(
                    "{source} {query}: {part}\n  files   {:.600}\n  cluster {:.600}",
                    value.to_string(),
                    actual[part].to_string()
                )
            }));
        }
    }
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
    let count = |reason: &str| reasons.iter().filter(|other| *other == reason).count();
    println!("{QUERIES} queries agree on {} mappings, and {} of them match entries", sources.len(), count("matched"));
    assert!(count("matched") >= QUERIES / 3);
    assert!(["unknown_service", "empty_window", "filtered_out"].map(count).iter().all(|count| *count > 0));

    let mut services = |source: &str| {
        let listed = ask(&mut client, "list_log_services", &json!({"source": source}));
        sorted(listed["services"].as_array().unwrap(), &["formats", "files", "file_count"])
    };
    for (source, _) in sources {
        assert_eq!(services(source), services("files"), "{source}");
    }
}
