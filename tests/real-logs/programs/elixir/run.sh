# Round 3, Elixir: Logger's console.
source tests/real-logs/programs/lib.sh
apt_install elixir
crashes elixir shop.exs
expect app.log 5 6 stamps
