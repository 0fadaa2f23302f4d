# Seeded random filters, groups and metrics agree with DuckDB.
source .ci/lib.sh
use_python duckdb==2.0.1

# The next step has the same home, so the plugin is compiled once.
python tests/log-stats/check.py --home "$TOOLS/log-stats-home" "$CUBBY"
