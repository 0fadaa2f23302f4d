# Shared by .ci/steps/58-openapi.sh and .ci/long/30-openapi-documents.sh.

use_trial_python() {
    use_python fastapi==0.170.4 uvicorn python-multipart httpx jsonschema PyYAML rstr mypy types-jsonschema types-PyYAML
}

# try_documents [NAME...]: the documents name real hosts, so only their download has a network.
try_documents() {
    apt_install iproute2
    use_node
    python tests/openapi/documents.py "$TOOLS/openapi-documents" "$@"

    local namespaces=(--net)
    ((EUID == 0)) || namespaces+=(--map-root-user)
    unshare "${namespaces[@]}" sh -c 'ip link set lo up && exec "$@"' sh \
        python tests/openapi/document_trial.py "$CUBBY" "$TOOLS/openapi-documents" "$@"
}
