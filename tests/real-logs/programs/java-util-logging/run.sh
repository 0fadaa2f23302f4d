# Round 2, Java: the JDK's java.util.logging. SEVERE is its error level.
source tests/real-logs/programs/lib.sh
apt_install default-jdk-headless
crashes java Shop.java
expect app.log 4 6 stamps
