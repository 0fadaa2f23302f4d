use crate::html::render;

#[test]
fn tables_and_task_lists_render() {
    let html = render("\u{feff}# T\r\n\r\n| a |\r\n|--:|\r\n| 1<br>2 |\r\n\r\n- [x] ~~done~~\r\n").unwrap();
    for part in ["<h1>T</h1>", "<td style=\"text-align: right\">1<br />2</td>", "checked=\"\"", "<del>done</del>"] {
        assert!(html.contains(part), "{part} is not in {html}");
    }
}

#[test]
fn raw_html_becomes_text() {
    assert_eq!(render("<script>x()</script>").unwrap(), "<p>&lt;script&gt;x()&lt;/script&gt;</p>\n");
    assert_eq!(render("a <img src=x onerror=y>").unwrap(), "<p>a &lt;img src=x onerror=y&gt;</p>\n");
    assert!(render("```\"><b>\n```").unwrap().contains("class=\"language-&quot;&gt;&lt;b&gt;\""));
}

#[test]
fn only_harmless_urls_stay() {
    for url in [
        "javascript:x",
        "JaVaScRiPt:x",
        "java&#9;script:x",
        "javascript&colon;x",
        "< javascript:x>",
        "data:text/html,x",
    ] {
        assert_eq!(render(&format!("[a]({url})")).unwrap(), "<p><a href=\"\">a</a></p>\n", "{url}");
        assert_eq!(render(&format!("![a][r]\n\n[r]: {url}")).unwrap(), "<p><img src=\"\" alt=\"a\" /></p>\n", "{url}");
    }
    assert!(render("<javascript:x>").unwrap().contains("href=\"\""));
    for url in ["HTTPS://example.com/a:b", "../a?b=c:d", "#top", "mailto:a@example.com"] {
        assert_eq!(render(&format!("[a]({url})")).unwrap(), format!("<p><a href=\"{url}\">a</a></p>\n"));
    }
}

#[test]
fn deep_nesting_is_refused() {
    assert!(render(&">".repeat(100_000)).unwrap_err().message().contains("nested more than 128"));
}
