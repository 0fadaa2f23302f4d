# A short sample of the log reader's fuzzing. Its findings are tests, so this mostly shows that it still builds.
source .ci/lib.sh
apt_install libclang-rt-dev g++

# An optimised build would take ten times as long as this sample.
FUZZ_OPT_LEVEL=0 plugins/logs/fuzz/run 20 2>&1 | tail -n 30
