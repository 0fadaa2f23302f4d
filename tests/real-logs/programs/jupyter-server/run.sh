# Round 6, Python: Jupyter Server, with requests that fail, and then with its port taken.
source tests/real-logs/programs/lib.sh
apt_install curl
pip_install 'jupyter-server==2.*'
export JUPYTER_CONFIG_DIR=$WORK/config JUPYTER_DATA_DIR=$WORK/data JUPYTER_TOKEN=shop
mkdir notebooks
echo 'not a notebook' >notebooks/ledger.ipynb
server=(jupyter-server --allow-root --no-browser --ip 127.0.0.1 --port "$port" --port-retries 0 --ServerApp.root_dir notebooks)
serve "${server[@]}"
get /api/status?token=shop /api/contents/{error.txt,ledger.ipynb}?token=shop /api/contents /missing
for _ in 1 2; do
    curl -s --noproxy '*' --max-time 30 -o /dev/null -d '{"name": "missing"}' "http://127.0.0.1:$port/api/kernels?token=shop"
done
fails "${server[@]}"
stop
expect app.log "$(marks app.log '^\[[EC] [0-9]')" "$(marks app.log '^\[W [0-9]')" stamps
