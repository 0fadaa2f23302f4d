"""Has a binary set up Cursor in an empty home, and checks that the entry answers a query."""

import argparse
from pathlib import Path

from user import new_user


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    binary = parser.parse_args().binary.resolve()
    with new_user() as user:
        user.environment["PATH"] += f":{binary.parent}"
        user.install_in_cursor("cubby")
        user.expect_cursor_to_answer()
    print(f"ok: {binary} answers query_logs")


if __name__ == "__main__":
    main()
