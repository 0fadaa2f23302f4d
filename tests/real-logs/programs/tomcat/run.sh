# Round 3, Java: Tomcat's console, with a page that throws, and then a start with a broken configuration.
source tests/real-logs/programs/lib.sh
apt_install curl default-jdk-headless tomcat10-common
export CATALINA_HOME=/usr/share/tomcat10 CATALINA_BASE=$WORK
mkdir -p conf temp webapps/ROOT
# The formatter that Tomcat's own distribution gives its console.
printf '%s\n' handlers=java.util.logging.ConsoleHandler java.util.logging.ConsoleHandler.formatter=org.apache.juli.OneLineFormatter >conf/logging.properties
cat >conf/server.xml <<EOF
<Server port="-1"><Service name="Catalina">
  <Connector address="127.0.0.1" port="$port" misspelled="true"/>
  <Engine name="Catalina" defaultHost="localhost"><Host name="localhost" appBase="webapps"/></Engine>
</Service></Server>
EOF
cat >conf/web.xml <<EOF
<web-app>
  <servlet><servlet-name>jsp</servlet-name><servlet-class>org.apache.jasper.servlet.JspServlet</servlet-class></servlet>
  <servlet-mapping><servlet-name>jsp</servlet-name><url-pattern>*.jsp</url-pattern></servlet-mapping>
</web-app>
EOF
echo '<% application.log("order accepted with no error"); %>' >webapps/ROOT/orders.jsp
echo '<% if (true) throw new IllegalStateException("no receipt", new java.io.IOException("gateway timed out")); %>' >webapps/ROOT/pay.jsp
serve "$CATALINA_HOME/bin/catalina.sh" run
get /orders.jsp /pay.jsp /orders.jsp /pay.jsp /orders.jsp
stop
echo '<Server' >conf/server.xml
"$CATALINA_HOME/bin/catalina.sh" run >>app.log 2>&1 || true
level='^[0-9]{2}-[A-Za-z]{3}-[0-9]{4} [0-9:.]+ '
expect app.log "$(marks app.log "${level}SEVERE ")" "$(marks app.log "${level}WARNING ")" stamps
