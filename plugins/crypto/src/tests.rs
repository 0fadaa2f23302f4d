use cubby_sdk::serde_json::{Value, from_value, json};

use super::*;

fn hash(arguments: Value) -> Result<String> {
    crypto_hash(from_value(arguments).unwrap())
}

#[test]
fn each_encoding_gives_the_same_bytes() {
    let expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(hash(json!({"input": "abc", "key": ""})).unwrap(), expected);
    assert_eq!(hash(json!({"input": "0x61 62 63", "encoding": "hex"})).unwrap(), expected);
    assert_eq!(hash(json!({"input": "YW\r\nJj", "encoding": "base64"})).unwrap(), expected);
    assert!(hash(json!({"input": "abc", "encoding": "hex"})).unwrap_err().message().starts_with("`input` is not hex"));
}

#[test]
fn a_binary_key_gives_the_first_case_of_rfc_4231() {
    let digest = hash(json!({"input": "Hi There", "key": "0b".repeat(20), "key_encoding": "hex"}));
    assert_eq!(digest.unwrap(), "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7");
}
