# Builds the real packages into target/packages, checks them, and times the way from each file to a first answer.
source .ci/lib.sh
use_packaging
use_python -r packaging/requirements.txt
apt_install binutils

packages=${CARGO_TARGET_DIR:-target}/packages
rm -rf "$packages"
cargo xtask dist --out "$packages"
python tests/packages/check.py --dist "$packages"
python tests/packages/first_answer.py "$packages"
