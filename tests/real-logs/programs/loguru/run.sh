# Round 1, Python: Loguru's ready-made logger.
source tests/real-logs/programs/lib.sh
pip_install 'loguru==0.7.*'
crashes python shop.py
expect app.log 5 6 stamps
