"""Answers a plugin's questions as a person would, through `cubby call` on a terminal."""

import os
import pty
import subprocess

END_OF_INPUT = "\x04"


def call(arguments: list[str], typed: str) -> tuple[str, str]:
    """Returns the result, and what the terminal showed."""
    person, terminal = pty.openpty()
    os.write(person, typed.encode())
    command = [os.environ["CUBBY"], "call", "--no-bundled", *arguments]
    done = subprocess.run(
        command,
        stdin=terminal,
        stderr=terminal,
        stdout=subprocess.PIPE,
        timeout=120,
        check=True,
    )
    os.write(terminal, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(person, 4096)
    return done.stdout.decode().strip(), shown.decode()


def main() -> None:
    result, shown = call(["test_input_required_result_multi_round"], "\nAda\nred\n")
    assert result == "Ada likes red.", result
    assert (
        "The plugin `conformance` asks: What is your name?" in shown
        and "`name`: required" in shown
    ), shown

    result, shown = call(["test_elicitation_sep1034_defaults"], "\n41\n\npending\nno\n")
    assert result.endswith(
        '{"name":"John Doe","age":41,"score":95.5,"status":"pending","verified":false}'
    ), result
    assert 'status (active/inactive/pending) (default "active"):' in shown, shown

    assert (
        call(["test_elicitation", "message=Who?"], END_OF_INPUT)[0]
        == "User response: action=cancel"
    )
    assert call(["visit", "url=https://example.com"], "y\n")[0] == "visited"
    assert call(["visit", "url=https://example.com"], "\n")[0] == "stayed"
    print("ok: questions on a terminal")


if __name__ == "__main__":
    main()
