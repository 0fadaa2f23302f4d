//! What a shortened message keeps.

use super::properties::for_each_seed;
use crate::query::Excerpt;

fn shorten(text: &str) -> String {
    let excerpt = Excerpt::new(text.as_bytes(), |text| text.find("needle"));
    assert!(excerpt.is_shortened() && excerpt.text().chars().count() <= 2000, "{}", excerpt.text());
    excerpt.text().into()
}

#[test]
fn the_users_own_frame_outlasts_the_libraries() {
    for (library, own) in [
        ("\tat org.springframework.web.Filter.run(Filter.java:#)", "\tat com.shop.Basket.add(Basket.java:7)"),
        ("\tat net.unheard.of.Layer#.run(Layer.java:#)", "\tat com.shop.Basket.add(Basket.java:7)"),
        ("   at Microsoft.AspNetCore.Layer#.Invoke()", "   at Shop.Basket.Add() in /src/Basket.cs:line 7"),
        ("    at next (/srv/node_modules/express/route.js:#:1)", "    at add (/srv/basket.js:7:1)"),
        (
            "  File \"/srv/venv/lib/python3.11/site-packages/web/layer.py\", line #, in run\n    return self.next()",
            "  File \"/srv/shop/basket.py\", line 7, in add\n    total += price",
        ),
        ("\tfrom /var/lib/gems/3.1.0/gems/rack/layer.rb:#:in `call'", "\tfrom /srv/app/basket.rb:7:in `add'"),
        ("#1 /srv/vendor/laravel/Pipeline.php(#): handle()", "#2 /srv/app/Basket.php(7): add()"),
        ("gin.(*Context).Next()\n\t/root/go/pkg/mod/gin/context.go:# +0x2b", "main.add()\n\t/srv/basket.go:7 +0x1d"),
    ] {
        let frames = |from: usize| -> String {
            let numbered =
                |number: usize| format!("{}{}\n", &library[..1], library[1..].replace('#', &number.to_string()));
            (from..from + 80).map(numbered).collect()
        };
        let short = shorten(&format!("first line\n{}{own}\n{}last line", frames(0), frames(100)));
        assert!(short.starts_with("first line\n") && short.ends_with("\nlast line") && short.contains(own), "{short}");
    }
}

#[test]
fn each_cause_and_the_match_are_kept() {
    let frames = "\tat java.base/java.lang.Thread.run(Thread.java:1)\n".repeat(50);
    let causes: Vec<String> = (0..14).map(|number| format!("Caused by: shop.Fault{number}Exception: ")).collect();
    let chain: String = causes.iter().map(|cause| format!("{cause}{}\n{frames}", "why ".repeat(90))).collect();
    let short = shorten(&format!("failed\nshop.TopException: no\n{frames}\tat needle\n{frames}{chain}\t... 9 more"));
    assert!(causes.iter().all(|cause| short.contains(cause)), "{short}");
    assert!(["failed\nshop.TopException: no", "needle", "9 more"].iter().all(|part| short.contains(part)), "{short}");

    let traceback =
        format!("Traceback (most recent call last):\n{}", "  File \"/usr/lib/python3/a.py\", line 1\n".repeat(90));
    let short = shorten(&format!("failed\n{traceback}KeyError: 'sku'\n\nDuring handling\n\n{traceback}ValueError: no"));
    assert!(short.contains("KeyError: 'sku'") && short.ends_with("ValueError: no"), "{short}");
}

#[test]
fn one_long_line_fills_the_room() {
    assert!(shorten(&"支付 ".repeat(5000)).chars().count() > 1900);
}

#[test]
fn any_text_is_shortened_to_its_room_and_accounted_for() {
    let parts =
        ["\n", "\n\tat a.B.c(", "Caused by", "支", " ", "needle", "\n  File \"", "\n    ", "a.go:1", "\n\t", "Error: "];
    let note = regex::Regex::new(r"\[… (\d+) characters …\]").unwrap();
    for_each_seed(200, |rng, seed| {
        let mut text = String::from("start");
        while text.len() < 7000 {
            text += &parts[rng.usize(..parts.len())].repeat(if rng.u8(..20) == 0 { rng.usize(..200) } else { 1 });
        }
        text += "end";
        let short = shorten(&text);
        assert!(short.starts_with("start") && short.ends_with("end"), "seed {seed}");
        assert_eq!(short.contains("needle"), text.contains("needle"), "seed {seed}");
        let left_out: usize = note.captures_iter(&short).map(|found| found[1].parse::<usize>().unwrap()).sum();
        assert!(left_out + short.chars().count() >= text.chars().count(), "seed {seed}");
        let room = rng.usize(300..2000);
        assert!(Excerpt::whole(text.as_bytes()).within(room).text().chars().count() <= room, "seed {seed}");
        let mut headline = Vec::new();
        crate::query::write_headline(text.as_bytes(), &[], text.as_bytes(), &mut headline);
    });
}
