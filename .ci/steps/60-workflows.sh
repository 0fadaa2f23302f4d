# The GitHub workflows are valid, and so is the shell in them.
source .ci/lib.sh

conda_install actionlint actionlint shellcheck
actionlint .github/workflows/*.yml
