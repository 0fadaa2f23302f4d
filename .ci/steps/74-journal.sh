# The logs plugin against journal files that systemd's programs write, with journalctl's counts.
source .ci/lib.sh

apt_install systemd systemd-journal-remote
ignored_tests journal_files::
