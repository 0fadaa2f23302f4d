# Stages a fault under nginx, an application and PostgreSQL, and checks the answers to an on-call engineer's questions.
source .ci/lib.sh
apt_install nginx postgresql
use_python duckdb==2.0.1 mypy 'psycopg[binary,pool]==3.3.11' starlette==1.11.2 uvicorn==0.58.0

mypy --strict --cache-dir "$TOOLS/mypy-log-stats" tests/log-stats
python tests/log-stats/incident.py --home "$TOOLS/log-stats-home" "$CUBBY"
