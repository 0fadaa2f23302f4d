# The interactive `cubby grant`, on a real terminal.
source .ci/lib.sh

apt_install tmux
ignored_tests grant_walk::
