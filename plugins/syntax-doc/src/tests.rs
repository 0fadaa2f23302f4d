use std::fs;

use cubby_sdk::testing::Host;
use cubby_sdk::{Body, ErrorKind, Resources};
use tempfile::TempDir;

use crate::outline::Outline;
use crate::{Documents, MAX_LISTED, SYNTAX};

/// Writes the files, and grants the paths in `grants`.
fn grant(grants: &[&str], files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    grants.iter().fold(Host::new(), |host, grant| host.read(folder.path().join(grant))).install();
    folder
}

fn names() -> Vec<String> {
    Documents::list().unwrap().resources.into_iter().skip(1).map(|resource| resource.name).collect()
}

fn text(name: &str) -> String {
    match Documents::read(&format!("file:///docs/{name}")).unwrap().contents.remove(0).body {
        Body::Text(text) => text,
        Body::Blob(_) => panic!("{name} came as a blob"),
    }
}

#[test]
fn with_no_grant_only_the_syntax_is_served() {
    let listing = Documents::list().unwrap();
    assert_eq!((listing.resources.len(), listing.templates.len()), (1, 0));
    assert_eq!(text("log-query-syntax.md"), SYNTAX);
}

#[test]
fn a_taken_name_gains_the_folders_above_it() {
    let files: [(&str, &[u8]); 5] = [
        ("a/docs/x.md", b"a"),
        ("a/docs/log-query-syntax.md", b"ours"),
        ("b/docs/x.md", b"b"),
        ("c/docs/x.md", b"c"),
        ("c/docs/other.md", b"not granted"),
    ];
    let _folder = grant(&["a/docs", "a/docs/x.md", "b/docs", "c/docs/x.md"], &files);
    assert_eq!(names(), ["docs/log-query-syntax.md", "x.md", "b/docs/x.md", "c/docs/x.md"]);
    assert_eq!(names().iter().map(|name| text(name)).collect::<Vec<_>>(), ["ours", "a", "b", "c"]);
    assert!(Documents::read("file:///docs/other.md").is_err());
}

#[test]
fn no_name_leads_outside_or_to_a_hidden_file() {
    let folder = grant(&["docs"], &[("docs/sub/a.md", b"a"), ("docs/.env", b"x"), ("secret", b"x")]);
    assert_eq!(names(), ["sub/a.md"]);
    let absolute = folder.path().join("secret").display().to_string();
    for name in ["../secret", "%2e%2e%2fsecret", "sub/../../secret", "..\\secret", &absolute, ".env", "sub", "", "%00"]
    {
        let error = Documents::read(&format!("file:///docs/{name}")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::NotFound, "{name}");
    }
}

#[test]
fn text_is_read_as_people_save_it() {
    let long = format!("# 标题\n\n{}", "长".repeat(5000));
    let files: [(&str, &[u8]); 3] =
        [("d/bom.MD", b"\xef\xbb\xbf# T\r\n"), ("d/long.md", long.as_bytes()), ("d/wide.txt", b"\xff\xfe#\0 \0W\0")];
    let _folder = grant(&["d"], &files);
    let titles: Vec<_> = Documents::list().unwrap().resources.into_iter().filter_map(|info| info.title).collect();
    assert_eq!(titles[1..], ["T", "标题", "W"]);
    assert_eq!((text("bom.MD").as_str(), text("wide.txt").as_str()), ("# T\r\n", "# W"));
}

#[test]
fn documents_past_the_listing_can_still_be_read() {
    let paths: Vec<String> = (0..=MAX_LISTED).map(|number| format!("d/{number:04}.md")).collect();
    let _folder = grant(&["d"], &paths.iter().map(|path| (path.as_str(), &b"x"[..])).collect::<Vec<_>>());
    assert_eq!(names().len(), MAX_LISTED);
    assert!(Documents::list().unwrap().templates[0].description.as_ref().unwrap().contains("Only the first"));
    assert_eq!(text(&format!("{MAX_LISTED:04}.md")), "x");
}

#[test]
fn front_matter_comes_before_the_first_heading_and_paragraph() {
    for (markdown, title, description) in [
        ("# A `b`\n\n![ci](x.svg)\n\nOne\n*two*.\n\n# Later\n\nMore.", "A b", "One two."),
        ("---\r\ntags: [title, x]\r\ntitle: 'T: 1'\r\ndescription: >\r\n  a\r\n  b\r\n---\r\n# H\r\n", "T: 1", "a b"),
        ("---\nseo:\n  title: inner\ndescription: D\n---\nH\n===\n\nP", "H", "D"),
        ("---\ntitle: [broken\n---\n```\n# code\n```\n## H\nP", "H", "P"),
    ] {
        let outline = Outline::of(markdown);
        assert_eq!((outline.title.as_deref(), outline.description.as_deref()), (Some(title), Some(description)));
    }
}
