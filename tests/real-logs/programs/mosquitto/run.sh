# Round 4, C: Mosquitto, whose log has no levels.
source tests/real-logs/programs/lib.sh
apt_install curl mosquitto
pip_install 'paho-mqtt==2.*'
printf '%s\n' "listener $port 127.0.0.1" 'allow_anonymous true' >mosquitto.conf
serve mosquitto -c mosquitto.conf
for _ in {1..5}; do
    python -c "from paho.mqtt.publish import single; single('orders', hostname='127.0.0.1', port=$port)"
    # A client that speaks the wrong protocol.
    get /orders
done
stop
expect_no_levels app.log
