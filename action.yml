name: mcp-census gate
description: Fails when the MCP servers of a client's config no longer offer what the lock file approved

inputs:
  target:
    description: A client's config, whose commands are run, or a server's URL
    default: .mcp.json
  lock:
    description: The lock file, from `mcp-census snapshot`
    default: mcp.lock.json
  accept:
    description: A file of accepted fingerprints
    default: ""
  fail-on:
    description: The mildest class of change that fails
    default: approval_risk
  upload-sarif:
    description: "Whether to show the changes under code scanning, which needs the permission security-events: write"
    default: "false"

outputs:
  sarif:
    description: The path of the report in SARIF
    value: ${{ steps.gate.outputs.sarif }}

runs:
  using: composite
  steps:
    # A tag or a branch can move, so the cache goes by the source itself.
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.lock Cargo.toml pipeline -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "digest=${digest:0:32}" >> "$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@5a3ec84eff668545956fd18022155c47e93e2684 # v4.2.3
      with:
        path: ${{ runner.temp }}/mcp-census
        key: mcp-census-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH/pipeline/cli" --root "$RUNNER_TEMP/mcp-census"
    # Saved before the gate, since a job that fails saves nothing.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@5a3ec84eff668545956fd18022155c47e93e2684 # v4.2.3
      with:
        path: ${{ runner.temp }}/mcp-census
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - id: gate
      shell: bash
      env:
        GATE_TARGET: ${{ inputs.target }}
        GATE_LOCK: ${{ inputs.lock }}
        GATE_ACCEPT: ${{ inputs.accept }}
        GATE_FAIL_ON: ${{ inputs.fail-on }}
      run: PATH="$RUNNER_TEMP/mcp-census/bin:$PATH" "$GITHUB_ACTION_PATH/scripts/gate.sh"
    # A step of its own, so that the servers' commands never have the token.
    - if: always() && inputs.upload-sarif == 'true' && steps.gate.outputs.sarif != ''
      shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        SARIF: ${{ steps.gate.outputs.sarif }}
      run: |
        gzip --stdout "$SARIF" | base64 --wrap 0 |
          gh api "repos/$GITHUB_REPOSITORY/code-scanning/sarifs" -f "commit_sha=$GITHUB_SHA" -f "ref=$GITHUB_REF" -F sarif=@-
