# Round 4, Java: embedded Jetty with its own logger, which has nothing above WARN.
source tests/real-logs/programs/lib.sh
apt_install curl default-jdk-headless libjetty9-java
jars=$(printf '/usr/share/java/%s.jar:' jetty9-{server,http,io,util} servlet-api)
serve java -cp "$jars" Shop.java "$port"
browse
# A second copy finds the port taken. Its pool's threads outlive its main thread.
start java -cp "$jars" Shop.java "$port"
wait_for grep -q '^Exception in thread "main"' app.log
stop
stop
# Two exceptions in requests are warnings. The crash follows the second copy's info messages.
expect app.log 1 2 stamps
