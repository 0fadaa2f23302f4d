# Every document in tests/openapi/documents.json loads, and its operations reach a stand-in for its API.
source .ci/lib.sh
source tests/openapi/setup.sh

use_trial_python
cargo build --locked
try_documents
