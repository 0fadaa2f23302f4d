from cubby_sdk import InvalidInput, Plugin

plugin: Plugin[None] = Plugin()


@plugin.tool(read_only=True)
def greet(name: str, shout: bool = False) -> str:
    """Greets a person by name. Pick it when asked to say hello to someone. Returns one sentence.

    Args:
        name: Who to greet.
        shout: Whether to use capital letters.
    """
    if not name.strip():
        raise InvalidInput("`name` is empty. Pass one such as Ada.")
    greeting = f"Hello, {name}!"
    return greeting.upper() if shout else greeting
