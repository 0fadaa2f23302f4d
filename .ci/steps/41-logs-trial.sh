# A sample of tests/real-logs/trial.py: programs that are quick to install write their default layouts.
source .ci/lib.sh

corpus=$(mktemp -d)
trap 'rm -rf "$corpus"' EXIT
programs=(haproxy java-util-logging log4js lualogging mojolicious)
python3 tests/real-logs/trial.py write --out "$corpus" "${programs[@]}"
python3 tests/real-logs/trial.py check "$CUBBY" "$corpus" "${programs[@]}" --verbose
