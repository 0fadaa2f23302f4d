# Round 1, Java: Logback with no configuration file.
source tests/real-logs/programs/lib.sh
apt_install default-jdk-headless liblogback-java
jars=/usr/share/java
crashes java -cp "$jars/slf4j-api.jar:$jars/logback-core.jar:$jars/logback-classic.jar" Shop.java
expect app.log 4 6 stamps
