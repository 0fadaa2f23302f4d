# Round 4, PHP: Laravel's log file, where its handler reports an uncaught exception as an error.
source tests/real-logs/programs/lib.sh
apt_install php-cli php-laravel-framework
php shop.php || true
grep -q 'ledger is corrupt' laravel.log
expect laravel.log 5 6 stamps
