# Round 4, Python: Flask's development server and its application's logger.
source tests/real-logs/programs/lib.sh
apt_install curl
pip_install 'flask==3.*'
serve flask --app shop run --host 127.0.0.1 --port "$port"
browse
stop
# Each of the two failures gives an error and a 500. The warnings are eight from the
# application, three 404s, and the server's opening line, which is marked as one.
expect app.log 4 12 stamps
