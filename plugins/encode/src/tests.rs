use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::base64::Variant::*;
use crate::{base64, bytes, unicode, url};

/// Any characters, and often those that mean something to a decoder.
const TEXT: &str = r"(?s)(.|[\\uU%+ {}02dé😀]){0,40}";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn base64_round_trips(data in prop::collection::vec(any::<u8>(), 0..200)) {
        for variant in [Standard, Unpadded, UrlSafe, UrlSafeUnpadded, Wrapped] {
            prop_assert_eq!(&base64::decode(&base64::encode(&data, variant)).unwrap(), &data);
        }
    }

    #[test]
    fn url_round_trips(text in TEXT, form: bool) {
        prop_assert_eq!(url::decode(&url::encode(&text, form), form).unwrap(), text.as_bytes());
    }

    #[test]
    fn unicode_round_trips(text in TEXT) {
        let escaped = unicode::encode(&text);
        prop_assert!(escaped.is_ascii());
        prop_assert_eq!(unicode::decode(&escaped).unwrap(), text);
    }

    #[test]
    fn a_decoder_that_refuses_names_the_argument(text in TEXT) {
        for error in [base64::decode(&text).err(), url::decode(&text, true).err(), unicode::decode(&text).err()] {
            prop_assert!(error.is_none_or(|error| error.message().contains("`input`")));
        }
    }
}

#[test]
fn bytes_that_are_not_text_come_as_hex() {
    assert_eq!(bytes::show(base64::decode("__4A").unwrap()), "Not UTF-8 text. The bytes in hex: fffe00");
    assert_eq!(bytes::show(url::decode("%D6%d0", false).unwrap()), "Not UTF-8 text. The bytes in hex: d6d0");
}

#[test]
fn plus_is_a_space_only_in_a_form() {
    assert_eq!([url::encode("a b+", false), url::encode("a b+", true)], ["a%20b%2B", "a+b%2B"]);
    assert_eq!([url::decode("a+%20", false).unwrap(), url::decode("a+%20", true).unwrap()], [b"a+ ", b"a  "]);
    assert!(url::decode("中100%", false).unwrap_err().message().contains("character 5"));
}

#[test]
fn surrogates_come_in_pairs() {
    assert_eq!(unicode::encode("中😀 C:\\dir"), r"\u4e2d\ud83d\ude00 C:\dir");
    assert_eq!(unicode::decode(r"\uD83D\uDE00\u{1f600}\U0001F600\n\\u0041").unwrap(), r"😀😀😀\n\\u0041");
    for broken in [r"\ud83d", r"\ude00", r"\ud83d\u0041", r"\u12", r"\u+123", r"\u{110000}"] {
        assert!(unicode::decode(broken).is_err(), "{broken}");
    }
}
