# Round 1, C: Apache httpd's error log and its access log in the default format.
source tests/real-logs/programs/lib.sh
apt_install apache2-bin curl
chmod 755 .
mkdir -p site
echo '[]' >site/orders
echo 'no' >site/private
printf '#!/bin/sh\necho "gateway timed out" >&2\nexit 1\n' >pay
chmod +x pay
cat >httpd.conf <<EOF
$(for module in mpm_prefork authz_core alias cgi; do echo "LoadModule ${module}_module /usr/lib/apache2/modules/mod_$module.so"; done)
ServerName localhost
Listen 127.0.0.1:$port
User nobody
Group nogroup
PidFile httpd.pid
ErrorLog error.log
TransferLog access.log
DocumentRoot site
ScriptAlias /pay $WORK/pay
<Location /private>
    Require all denied
</Location>
EOF
# httpd signals its whole process group when it stops, so it gets one of its own.
serve setsid apache2 -d "$WORK" -f httpd.conf -DFOREGROUND
browse
get /private
stop
level='^\[[^]]+\] \[[a-z_]*:'
expect error.log "$(marks error.log "$level(error|crit|alert|emerg)\]")" "$(marks error.log "${level}warn\]")" stamps
expect access.log 2 4 stamps
