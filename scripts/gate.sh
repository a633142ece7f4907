#!/usr/bin/env bash
# The gate of action.yml. It reads the servers once, so that the log, the summary and the SARIF agree.
set -euo pipefail

now=$RUNNER_TEMP/mcp-now.lock.json
sarif=$RUNNER_TEMP/mcp-gate.sarif
mcp-census snapshot "$GATE_TARGET" --out "$now"

compare=(mcp-census diff "$GATE_LOCK" "$now" --fail-on "$GATE_FAIL_ON")
if [[ -n $GATE_ACCEPT ]]; then
  compare+=(--accept "$GATE_ACCEPT")
fi

# Status 1 is a finding, which the last command reports.
"${compare[@]}" --format markdown >>"$GITHUB_STEP_SUMMARY" || [[ $? == 1 ]]
"${compare[@]}" --format sarif >"$sarif" || [[ $? == 1 ]]
echo "sarif=$sarif" >>"$GITHUB_OUTPUT"

# The report quotes servers, whose text must not be taken for commands to the runner.
token=$(head --bytes 32 /dev/urandom | sha256sum | cut --characters 1-32)
echo "::stop-commands::$token"
trap 'echo "::$token::"' EXIT
"${compare[@]}"
