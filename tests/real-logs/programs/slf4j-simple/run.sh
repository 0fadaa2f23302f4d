# Round 4, Java: SLF4J's simple logger.
source tests/real-logs/programs/lib.sh
apt_install default-jdk-headless libslf4j-java
crashes java -cp /usr/share/java/slf4j-api.jar:/usr/share/java/slf4j-simple.jar "$OLDPWD/tests/real-logs/programs/logback/Shop.java"
expect app.log 4 6 no-stamps
