"""Prints how long a new user waits for a first answer. It fails on a wrong answer, and never on a time."""

import argparse
import statistics
import time
from pathlib import Path

import check_bundle
from packages import Packages
from user import ERROR, User, new_user

IDLE_SECONDS = 20
ROUNDS = 3


def through_cursor(runner: list[str], package: Path) -> float:
    with new_user() as user:
        file = user.download(package)
        begun = time.monotonic()
        user.install_in_cursor(*runner, file)
        with user.start_as_cursor() as cubby:
            cubby.expect_errors(ERROR)
            return time.monotonic() - begun


def through_the_bundle(package: Path) -> float:
    with new_user() as user:
        begun = time.monotonic()
        folder = check_bundle.unpack(user, package)
        with check_bundle.start(user, folder, {"log_folders": [str(user.logs)]}) as cubby:
            cubby.expect_errors(ERROR)
            return time.monotonic() - begun


def first_query(user: User, binary: Path, idle_seconds: float) -> float:
    with user.serve(binary) as cubby:
        time.sleep(idle_seconds)
        begun = time.monotonic()
        cubby.expect_errors(ERROR)
        return time.monotonic() - begun


def empty_home_against_restart(package: Path) -> str:
    """`install` is not run, since it would compile the plugin ahead."""
    with new_user() as user:
        binary = check_bundle.unpack(user, package) / "server/cubby"
        first = first_query(user, binary, IDLE_SECONDS)
        restarted = statistics.median(first_query(user, binary, 0) for _ in range(ROUNDS))
    return f"{first * 1000:.0f} ms, against {restarted * 1000:.0f} ms after a restart: {first / restarted:.1f} times"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    packages = Packages(parser.parse_args().folder)

    print("From the package file to the first answer, in an empty home (the goal is under 60 s):")
    print(f"  npx:    {through_cursor(['npx', '--yes'], packages.npm_binary):.1f} s")
    print(f"  uvx:    {through_cursor(['uvx'], packages.wheel):.1f} s")
    print(f"  bundle: {through_the_bundle(packages.bundle):.1f} s")
    print(f"A first query {IDLE_SECONDS} s after a start in an empty home (the goal is at most 3 times):")
    for _ in range(ROUNDS):
        print(f"  {empty_home_against_restart(packages.bundle)}", flush=True)


if __name__ == "__main__":
    main()
