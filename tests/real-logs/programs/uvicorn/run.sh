# Round 2, Python: FastAPI under Uvicorn, which runs, and then fails to start.
source tests/real-logs/programs/lib.sh
apt_install curl
pip_install 'uvicorn<1' 'fastapi<1'
serve uvicorn --host 127.0.0.1 --port "$port" shop:app
browse
curl -s --noproxy '*' -X 'NOT A METHOD' "http://127.0.0.1:$port/" >/dev/null
get /orders
stop
echo 'raise RuntimeError("ledger is corrupt")' >broken.py
crashes uvicorn --host 127.0.0.1 --port "$port" broken:app
# Two exceptions in requests and the crash; one malformed request. Uvicorn gives every access
# line the level INFO, and a stated level comes before a status.
expect app.log 3 1 no-stamps
