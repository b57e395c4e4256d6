#!/bin/sh
# Fixes a failing test in a copy of a small project, with a scripted model. The project
# is in shell because a new workspace's build caches are empty, and Go would spend long on filling them.
# The one argument, if given, is the halter binary to use.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
halter=${1:-$(cd "$here/../.." && pwd)/bin/halter}
scratch=$(mktemp -d)
trap 'chmod -R u+rwX "$scratch"; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM
export HALTER_HOME="$scratch/home"
cp -R "$here/testdata/project" "$scratch/project"
cd "$scratch/project"

cat <<'TEXT'
The model in this demo is SCRIPTED: its five replies come from tools/demo/testdata/replies.jsonl.
The sandbox, the tools, the journal and the check are real, and work on a temporary copy of a small
project. The script's first fix is wrong on purpose, so that you see Halter reject a claim.

TEXT

"$halter" run --model "script/$here/testdata/replies.jsonl" \
	--check 'sh median_test.sh' --protect '*_test.sh' 'Fix the failing test'

printf '\nThis is what reached the files, once the check had passed:\n\n'
"$halter" diff "$("$halter" list | awk 'NR == 2 { print $1 }')"

cat <<TEXT

With a real model, in a project of your own:

  ANTHROPIC_API_KEY=... $halter run --check 'go test ./...' --protect '*_test.go' 'Fix the failing test'
TEXT
