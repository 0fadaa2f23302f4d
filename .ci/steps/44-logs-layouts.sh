# A sample of the benchmark. It checks every answer, so it tests each layout in pieces on the real binary. Its times mean nothing.
source .ci/lib.sh

cargo xtask bench layouts --cubby "$CUBBY" --mib 8 --rounds 1
