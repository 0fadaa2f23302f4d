# 100,000 calls and 200 reloads.
source .ci/lib.sh

ignored_tests soak:: --nocapture
