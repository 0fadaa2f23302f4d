# Checks the everyday tools' answers against independent programs.
source .ci/lib.sh

apt_install patch zbar-tools librsvg2-bin tzdata
use_python blake3 cronsim mypy ruff
ruff check --no-cache tests/toolbox
ruff format --no-cache --check tests/toolbox
mypy --strict --cache-dir "$TOOLS/mypy-toolbox" tests/toolbox
python tests/toolbox/compare.py "$CUBBY"
