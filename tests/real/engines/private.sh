# shellcheck shell=sh
# Sourced by the scripts that start an engine. It runs the script again in mount, network, PID and
# host name namespaces of its own, so the engine reaches nothing outside and ends with the script.
if [ "$PPID" != 1 ] || [ -z "${ENGINE_STATE:-}" ]; then
    ENGINE_STATE=/run/engine exec unshare --mount --net --pid --uts --fork --mount-proc \
        --kill-child tini -- "$0" "$@"
fi

engines=$(realpath "$(dirname "$0")/../../../.venv/engines")
export PATH="$engines/debian/usr/bin:$engines/debian/usr/sbin:$engines/kubernetes/bin:$PATH:/usr/sbin"
mount -t tmpfs tmpfs /run
mkdir "$ENGINE_STATE"
ip link set lo up

# daemon COMMAND...: starts COMMAND in the background, with a log named after it.
daemon() {
    "$@" </dev/null >"$ENGINE_STATE/$1.log" 2>&1 &
}

# await COMMAND...: waits until COMMAND succeeds. After four minutes it shows the logs and fails.
await() {
    give_up=$(($(date +%s) + 240))
    until "$@" >"$ENGINE_STATE/await.log" 2>&1; do
        if [ "$(date +%s)" -gt $give_up ]; then
            tail "$ENGINE_STATE"/*.log >&2
            echo "$0: never succeeded: $*" >&2
            exit 1
        fi
        sleep 0.5
    done
}
