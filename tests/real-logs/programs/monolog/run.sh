# Round 2, PHP: Monolog's stream handler, and then PHP's own report of an uncaught exception.
source tests/real-logs/programs/lib.sh
apt_install php-cli php-monolog
crashes php shop.php
expect app.log 7 6 stamps
