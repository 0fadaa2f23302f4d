# The OpenAPI bridge against a real Gitea and a real FastAPI application, and a sample of
# .ci/long/30-openapi-documents.sh: GitHub's document.
source .ci/lib.sh
source tests/openapi/setup.sh

conda_install gitea gitea=1.25.5
use_trial_python
mypy --strict --cache-dir "$TOOLS/mypy-openapi" tests/openapi

# Gitea's trial mostly waits for tokens to expire, so it runs beside the others.
python tests/openapi/gitea_trial.py "$CUBBY" &
gitea_trial=$!
trap wait EXIT
try_documents GitHub
python tests/openapi/echo_trial.py "$CUBBY"
wait "$gitea_trial"
