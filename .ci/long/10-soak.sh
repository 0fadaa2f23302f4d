# 100,000 calls and 200 reloads. The README's test command has a shorter soak.
source .ci/lib.sh

ignored_tests soak:: --nocapture
