# Round 3, Python: structlog with no configuration.
source tests/real-logs/programs/lib.sh
pip_install 'structlog==25.*'
crashes python shop.py
expect app.log 5 6 stamps
