# Round 5, Python: Tornado with the logging that its command line sets up, and then with its port taken.
source tests/real-logs/programs/lib.sh
apt_install curl
pip_install 'tornado==6.*'
serve python shop.py "--port=$port"
browse
fails python shop.py "--port=$port"
stop
# Each of the two failures gives an error and a 500, and the second copy crashes. Three 404s.
expect app.log 5 3 stamps
