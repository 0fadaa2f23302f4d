# Round 6, Java: Log4j 1.2 with its basic configuration.
source tests/real-logs/programs/lib.sh
apt_install default-jdk-headless liblog4j1.2-java
crashes java -cp /usr/share/java/log4j-1.2.jar Shop.java
expect app.log 5 6 no-stamps
