#!/usr/bin/env bash
# Runs each adapter against llama.cpp's server, which this project did not write. The model is far
# too small to pass a task: what is tested is the protocol.
# Needs micromamba and Docker. Programs and weights are kept in $LIVE_MODELS_DIR.
set -euo pipefail

repo=$(cd "$(dirname "$0")/.." && pwd)
dir=${LIVE_MODELS_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/quickstarted-live-models}
python=$repo/.venv/bin/python
bin=$dir/env/bin
work=$(mktemp -d)
server=

stop() { [ -z "$server" ] || { kill "$server" && wait "$server"; } 2>/dev/null || true; server=; }
trap 'stop; rm -rf "$work"' EXIT

free_port() {
    "$python" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# start URL COMMAND...: run a server, and wait until the URL answers.
start() {
    "${@:2}" >"$dir/server.log" 2>&1 &
    server=$!
    curl -fs --retry 60 --retry-all-errors --retry-delay 1 -o /dev/null "$1" ||
        { echo "$2 did not start: see $dir/server.log" >&2; exit 1; }
}

convert() {
    "$bin/hf" download HuggingFaceTB/SmolLM2-135M-Instruct --local-dir "$dir/weights" \
        --include '*.json' --include model.safetensors --include merges.txt
    OLLAMA_HOST=127.0.0.1:$(free_port)
    export OLLAMA_HOST
    start "http://$OLLAMA_HOST" env HOME="$work" OLLAMA_NO_CLOUD=1 "$bin/ollama" serve
    echo "FROM $dir/weights" >"$work/Modelfile"
    "$bin/ollama" create small -f "$work/Modelfile"
    mv "$("$bin/ollama" show small --modelfile | sed -n 's/^FROM //p')" "$dir/model.gguf"
    stop
}

mkdir -p "$dir"
[ -x "$bin/llama-server" ] || micromamba create -y -q -p "$dir/env" -c conda-forge \
    'llama.cpp=*=cpu*' 'ollama=*=cpu*' huggingface_hub
[ -f "$dir/model.gguf" ] || convert

port=$(free_port)
start "http://127.0.0.1:$port/health" "$bin/llama-server" --jinja --model "$dir/model.gguf" \
    --chat-template-file "$repo/tests/models/live_template.jinja" --host 127.0.0.1 --port "$port" \
    --threads 1 --parallel 1 --ctx-size 4096 --n-predict 100 --temp 0

cd "$repo"
LLAMA_SERVER=http://127.0.0.1:$port "$python" -m pytest -v -rP tests/models/live_llama.py
