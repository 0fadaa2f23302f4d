# Round 1, PHP: the interpreter's own error log.
source tests/real-logs/programs/lib.sh
apt_install php-cli
php=(php -n -d display_errors=0 -d log_errors=1 -d "error_log=$WORK/app.log")
crashes "${php[@]}" shop.php
"${php[@]}" shop.php fatal || true
# Each run has six warnings and ends in a fatal error. Notices are info.
expect app.log 2 12 stamps
