#!/bin/sh
# Has an agent do the task in $1 and commit it, with nobody watching.
# MIRROR is the host that dependencies come from. REPORT is a file outside the repository.
set -eu

halter run --unattended --json \
  --allow-host "$MIRROR" \
  --check 'make test && git status --short && test -z "$(git status --porcelain)"' \
  --protect tests --protect Makefile --protect .github \
  --max-turns 60 --timeout 30m \
  "$1. Commit your work." >"$REPORT"
