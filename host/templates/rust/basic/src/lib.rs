use cubby_sdk::{Error, Result, arguments, tool};

#[arguments]
pub struct Greeting {
    /// Who to greet.
    name: String,
    /// Whether to use capital letters.
    #[serde(default)]
    shout: bool,
}

/// Greets a person by name. Pick it when asked to say hello to someone. Returns one sentence.
#[tool(read_only)]
pub fn greet(Greeting { name, shout }: Greeting) -> Result<String> {
    if name.trim().is_empty() {
        return Err(Error::invalid_input("`name` is empty. Pass one such as Ada."));
    }
    let greeting = format!("Hello, {name}!");
    Ok(if shout { greeting.to_uppercase() } else { greeting })
}

cubby_sdk::export!(tools: [greet]);

#[test]
fn a_tool_is_a_plain_function() {
    let greeting = Greeting { name: "Ada".into(), shout: false };
    assert_eq!(greet(greeting).unwrap(), "Hello, Ada!");
}
