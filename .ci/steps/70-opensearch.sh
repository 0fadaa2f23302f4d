# The logs plugin against a real OpenSearch, directly and behind nginx's basic authentication.
# OPENSEARCH_ENTRIES=1000000 measures the traffic at the sizes that docs/opensearch.md gives.
source .ci/lib.sh

apt_install nginx-light apache2-utils
conda_install opensearch opensearch=3.5

home=$TOOLS/opensearch/libexec/opensearch
scratch=$(mktemp -d)
servers=()
trap 'kill "${servers[@]}"; wait; rm -rf "$scratch"' EXIT
port=$(free_port)
guarded_port=$(free_port)

mkdir -p "$home/plugins" "$home/logs"
cp -r "$home/config" "$scratch/config"
# OpenSearch refuses to run as root.
unprivileged=()
if ((EUID == 0)); then
  chown -R nobody "$scratch" "$home/logs"
  unprivileged=(setpriv --reuid nobody --regid nogroup --clear-groups)
fi
OPENSEARCH_PATH_CONF=$scratch/config OPENSEARCH_JAVA_HOME=$TOOLS/opensearch/lib/jvm \
  OPENSEARCH_JAVA_OPTS="-Xms1g -Xmx1g" "${unprivileged[@]}" "$home/bin/opensearch" \
  -Ediscovery.type=single-node -Enetwork.host=127.0.0.1 -Ehttp.port="$port" -Etransport.port="$(free_port)" \
  -Epath.data="$scratch/data" -Epath.logs="$scratch/logs" \
  -Ecluster.routing.allocation.disk.threshold_enabled=false >"$scratch/opensearch.log" 2>&1 &
servers+=($!)

htpasswd -bc "$scratch/passwords" reader sesame 2>/dev/null
cat >"$scratch/nginx.conf" <<CONF
daemon off;
master_process off;
pid $scratch/nginx.pid;
events {}
http {
  log_format traffic '\$remote_user \$status \$bytes_sent \$uri';
  access_log $scratch/access.log traffic;
  $(for kind in client_body proxy fastcgi uwsgi scgi; do echo "${kind}_temp_path $scratch/$kind;"; done)
  server {
    listen 127.0.0.1:$guarded_port;
    auth_basic logs;
    auth_basic_user_file $scratch/passwords;
    location /keyed/ {
      auth_basic off;
      if (\$http_authorization != "ApiKey c2VzYW1l") { return 401; }
      proxy_pass http://127.0.0.1:$port/;
    }
    location / { proxy_pass http://127.0.0.1:$port; proxy_read_timeout 300s; }
  }
}
CONF
PATH=$PATH:/usr/sbin nginx -e stderr -c "$scratch/nginx.conf" &
servers+=($!)

curl --silent --fail --output /dev/null --retry 180 --retry-delay 1 --retry-all-errors \
  "http://127.0.0.1:$port/_cluster/health?wait_for_status=green" || {
  cat "$scratch/opensearch.log"
  exit 1
}

export OPENSEARCH_ADDRESS=127.0.0.1:$port OPENSEARCH_GUARDED_ADDRESS=127.0.0.1:$guarded_port
export OPENSEARCH_ACCESS_LOG=$scratch/access.log
ignored_tests opensearch_cluster --nocapture --test-threads 1
