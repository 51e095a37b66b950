# shellcheck shell=sh
# What the scripts here share. Each ROLLING_ variable can be set in the environment.

here=$(dirname "$(realpath "$0")")

# Pid files, logs and HAProxy's admin socket.
export ROLLING_DIR="${ROLLING_DIR:-$here/target}"

# "spring" (build examples/spring-boot first) or "node".
export ROLLING_APP="${ROLLING_APP:-spring}"

# Loopback ports: HAProxy's, then those of node1, node2 and node3.
read -r FRONT_PORT NODE1_PORT NODE2_PORT NODE3_PORT <<END
${ROLLING_PORTS:-8080 8081 8082 8083}
END
export FRONT_PORT NODE1_PORT NODE2_PORT NODE3_PORT
