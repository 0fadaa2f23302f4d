# Round 4, Go: Traefik, with routers that name what does not exist, and then with its port taken.
source tests/real-logs/programs/lib.sh
conda_install traefik traefik
cat >routes.yml <<'EOF'
http:
  routers:
    orders: {rule: 'Path(`/orders`)', service: missing}
    pay: {rule: 'Misspelled(`/pay`)', service: noop@internal}
EOF
server=(traefik --global.checkNewVersion=false --global.sendAnonymousUsage=false --log.level=INFO
    "--entryPoints.web.address=127.0.0.1:$port" --providers.file.filename=routes.yml)
serve "${server[@]}"
wait_for grep -q 'does not exist' app.log
fails "${server[@]}"
stop
level=$'^[^ ]+ (\e\\[[0-9;]*m)*'
expect app.log "$(marks app.log "$level(ERR|FTL|PNC)")" "$(marks app.log "${level}WRN")" stamps
