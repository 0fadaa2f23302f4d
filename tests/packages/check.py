"""Checks a folder of packages on Linux. Run `source .ci/lib.sh; use_packaging` first, for the tools."""

import argparse
import tempfile
from pathlib import Path

import check_bundle
import check_contents
import check_npm
import check_wheel
from packages import Packages
from user import new_user

CHECKS = [
    check_npm.npx_with_one_file,
    check_npm.npx_with_the_launcher,
    check_npm.global_install,
    check_npm.launcher_errors,
    check_wheel.uvx,
    check_wheel.pip_in_a_venv,
    check_bundle.bundle,
    check_bundle.other_platforms_bundles,
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dist", action="store_true", help="require glibc 2.17, and no build path in the binary")
    arguments = parser.parse_args()
    packages = Packages(arguments.folder)

    check_contents.check(packages, arguments.dist)
    print("ok: contents and checksums", flush=True)
    with tempfile.TemporaryDirectory() as compile_cache:
        for check in CHECKS:
            with new_user(Path(compile_cache)) as user:
                check(user, packages)
            print(f"ok: {check.__name__.replace('_', ' ')}", flush=True)


if __name__ == "__main__":
    main()
