# The interactive `cubby grant`, `login`, `add npm:` and `import`, on a real terminal.
source .ci/lib.sh

apt_install tmux
ignored_tests grant_walk::
ignored_tests login_flows::
ignored_tests on_a_terminal_state_is
ignored_tests import::on_a_terminal
