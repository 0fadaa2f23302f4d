# Checks the everyday tools' answers against independent programs.
source .ci/lib.sh

apt_install patch zbar-tools librsvg2-bin tzdata
use_python blake3 cronsim mypy
mypy --strict --cache-dir "$TOOLS/mypy-toolbox" tests/toolbox
python tests/toolbox/compare.py "$CUBBY"
