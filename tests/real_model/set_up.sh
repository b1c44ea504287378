#!/bin/sh
# Put llama-server and SmolLM2-135M-Instruct in a folder. Needs micromamba. What is there already is kept.
set -eu
folder=$1
here=$(dirname "$0")

if [ ! -x "$folder/llama/bin/llama-server" ]; then
    command -v micromamba >/dev/null || { echo "Install micromamba, which fetches llama-server." >&2; exit 2; }
    mkdir -p "$folder"
    micromamba create -y -q -p "$(cd "$folder" && pwd)/llama" -c conda-forge 'llama.cpp=*=cpu*'
fi
if [ ! -f "$folder/model.gguf" ]; then
    python3 -m venv "$folder/convert"
    "$folder/convert/bin/pip" install -q --disable-pip-version-check gguf huggingface_hub numpy
    "$folder/convert/bin/python" "$here/to_gguf.py" HuggingFaceTB/SmolLM2-135M-Instruct "$folder/model.part"
    mv "$folder/model.part" "$folder/model.gguf"
fi
