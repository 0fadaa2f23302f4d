# Round 6, Python: a Scrapy spider, which meets a missing page and raises in a callback.
source tests/real-logs/programs/lib.sh
pip_install 'scrapy==2.*'
start_backend
# Without cookies, Scrapy has no reason to fetch the list of public suffixes.
no_proxy='*' scrapy runspider shop.py -a "site=http://127.0.0.1:$backend_port" \
    -s TELNETCONSOLE_ENABLED=0 -s REMOTE_CONTROL_ENABLED=0 -s COOKIES_ENABLED=0 >app.log 2>&1
grep -q 'ledger is corrupt' app.log
expect app.log 5 6 stamps
