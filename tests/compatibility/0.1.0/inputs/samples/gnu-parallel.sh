#!/usr/bin/env bash
# Splits a folder into N shards with GNU parallel:
#
#   samples/gnu-parallel.sh 4 blur:2,sobel photos/ out/
#
# For several machines that share the folders, set PARALLEL='--sshlogin host1,host2 --jobs 1 --workdir .'
set -euo pipefail
[[ $# -ge 4 ]] || { echo "usage: gnu-parallel.sh N CHAIN FOLDER OUT [OPTION...]" >&2; exit 2; }

# The unusual replacement string keeps parallel from expanding a {} in a name.
seq "$1" | parallel --quote -I %shard% "${CVOCL:-cvocl}" "$2" "$3" -o "$4/" --shard "%shard%/$1" --skip-existing "${@:5}"
