//! Tokens that are refused, and the room that tokens take.

use cubby_sdk::store;
use cubby_sdk::testing::Host;

use super::{Follower, append, line, messages, open, search};
use crate::sources::Source;
use crate::tests::grant;

fn refusal(token: &str) -> String {
    open().search(&search(Some(token))).unwrap_err().to_string()
}

#[test]
fn a_token_that_is_foreign_garbled_or_expired_is_refused() {
    let folder = grant(&[("app.log", line("old").as_bytes())]);
    let token = Follower::new().0;
    assert_eq!(token.len(), 20);
    assert!(refusal("os1.abc").contains("a cluster"));
    for garbled in ["10m", "f1", &token[..19], "f1/../ééééééé"] {
        assert!(refusal(garbled).contains("not a `next_since`"), "{garbled}");
    }
    let other_digit = if token.ends_with('0') { '1' } else { '0' };
    assert!(refusal(&format!("{}{other_digit}", &token[..19])).contains("expired or was changed"));

    Host::new().keep_store().read(folder.path().join("app.log")).install();
    assert!(refusal(&token).contains("Repeat the query without `since`"));
    Host::new().keep_store().read(folder.path()).install();
    store::set(&store::keys("since/").unwrap()[0], b"damaged").unwrap();
    assert!(refusal(&token).contains("expired"));
    Host::new().read(folder.path()).install();
    assert!(refusal(&token).contains("expired"));
}

#[test]
fn polling_fills_only_so_much_of_the_store_and_pushes_out_no_other_token() {
    let folder = grant(&[("app.log", line("old").as_bytes())]);
    let (mut other, mut follower) = (Follower::new(), Follower::new());
    for _ in 0..5 {
        follower.poll();
    }
    assert_eq!(store::keys("since/").unwrap().len(), 1);
    for number in 0..600 {
        append(&folder.path().join("app.log"), line(&number.to_string()));
        assert_eq!(messages(&follower.poll()), [number.to_string()]);
    }
    assert!(store::keys("since/").unwrap().len() <= 513);
    assert_eq!(other.poll().total, 600);
}
