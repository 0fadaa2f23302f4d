# Round 6, PHP: the logger that Symfony uses when Monolog is not installed, and then an uncaught exception.
source tests/real-logs/programs/lib.sh
apt_install php-cli php-symfony-http-kernel
crashes php shop.php
expect app.log 5 6 no-stamps
