# A census each month, on GitHub Actions. Copy this file to .github/workflows/ in a repository that has your
# census.toml and did.json (but not your key) at its root. Create the dataset on the hub, empty, and then set:
#
#   repository variables    MCP_CENSUS_GIT (where the source is), MCP_CENSUS_REV (a full commit hash),
#                           CENSUS_DATASET (OWNER/NAME)
#   environment `signing`   secrets MCP_CENSUS_SIGNING_KEY (the PEM text) and HF_TOKEN
#   environment `proofs`    secret HF_TOKEN
#   Pages                   the source "GitHub Actions", for the site
#
# Limit both environments to the default branch. Artifacts hold the evidence, and whoever can read the repository
# can download them: if you withhold the evidence, keep the repository private.
name: Monthly census

on:
  schedule:
    - cron: "17 3 1 * *" # The census. The jobs below tell the two schedules apart by this text.
    - cron: "43 15 * * *" # The proofs, which calendars have ready only after some hours.
  workflow_dispatch:
    inputs:
      allow_partial:
        description: Sign even if the probe ran out of time or met a fault of its own
        type: boolean
        default: false

permissions: {}

# Two censuses at once would double the load on every server.
concurrency:
  group: ${{ github.event.schedule == '43 15 * * *' && 'proofs' || 'census' }}
  cancel-in-progress: false

defaults:
  run:
    shell: bash

env:
  DATASET: ${{ vars.CENSUS_DATASET }}
  HUB_CLIENT: huggingface_hub==2.8.0
  HF_HUB_DISABLE_TELEMETRY: "1"

jobs:
  build:
    name: Build
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - name: Install the pinned revision
        env:
          SOURCE: ${{ vars.MCP_CENSUS_GIT }}
          REVISION: ${{ vars.MCP_CENSUS_REV }}
        run: |
          if [[ ! "$REVISION" =~ ^[0-9a-f]{40}$ ]]; then
            echo "::error::Set the variable MCP_CENSUS_REV to a full commit hash."
            exit 1
          fi
          rustup toolchain install 1.95 --profile minimal --no-self-update
          cargo +1.95 install --locked --git "$SOURCE" --rev "$REVISION" --root . mcp-census
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: program
          path: bin/mcp-census
          if-no-files-found: error
          retention-days: 7

  plan:
    name: Frame and plan
    if: github.event.schedule != '43 15 * * *'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions:
      contents: read # For census.toml and did.json.
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: program
          path: bin
      # Fetched here, so that the hub's client never runs beside the key. Releases are named by month, so they sort.
      - name: Fetch the release before this one
        run: |
          pipx run --spec "$HUB_CLIENT" hf download "$DATASET" --repo-type dataset --local-dir series
          mkdir run
          shopt -s nullglob
          records=(series/releases/*/record.json)
          if (( ${#records[@]} > 0 )); then
            mv "$(dirname "${records[-1]}")" run/previous
          fi
      - name: Stamp the plan before anything is probed
        run: |
          chmod +x bin/mcp-census
          bin/mcp-census frame run
          previous=()
          if [[ -d run/previous ]]; then
            previous=(--previous run/previous)
          fi
          bin/mcp-census plan run "${previous[@]}"
          bin/mcp-census stamp run
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: planned
          path: run
          if-no-files-found: error
          retention-days: 7

  probe:
    name: Probe
    needs: plan
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    runs-on: ubuntu-24.04
    timeout-minutes: 355
    permissions:
      contents: read # For census.toml and did.json.
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: program
          path: bin
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: planned
          path: run
      - name: Probe one shard, and stop well before the limit of six hours
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          chmod +x bin/mcp-census
          bin/mcp-census probe run --shard "$SHARD" --budget 5h
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: shard-${{ matrix.shard }}
          path: run
          if-no-files-found: error
          retention-days: 7

  merge:
    name: Merge
    needs: probe
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read # For census.toml and did.json.
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: program
          path: bin
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: planned
          path: whole/run
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          pattern: shard-*
          path: shards
      - name: Join the shards
        run: |
          chmod +x bin/mcp-census
          bin/mcp-census merge whole/run shards/shard-*
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: whole
          path: whole
          if-no-files-found: error
          retention-days: 7

  sign:
    name: Sign and upload
    needs: merge
    environment: signing
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read # For census.toml and did.json.
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: program
          path: bin
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: whole
          path: whole
      - name: Publish, stamp and upload
        env:
          ALLOW_PARTIAL: ${{ inputs.allow_partial }}
          MCP_CENSUS_SIGNING_KEY: ${{ secrets.MCP_CENSUS_SIGNING_KEY }}
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        run: |
          chmod +x bin/mcp-census
          flags=()
          if [[ -d whole/run/previous ]]; then
            flags+=(--previous whole/run/previous)
          fi
          if [[ $ALLOW_PARTIAL == true ]]; then
            flags+=(--allow-partial)
          fi
          bin/mcp-census publish whole/run --out release --id "$(date -u +%Y-%m)" --did did.json "${flags[@]}"
          bin/mcp-census stamp release
          bin/mcp-census upload release --repo "$DATASET" --did did.json

  site:
    name: Build the site
    needs: sign
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read # For did.json.
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: program
          path: bin
      - name: Verify the series as published, and build its site
        run: |
          chmod +x bin/mcp-census
          pipx run --spec "$HUB_CLIENT" hf download "$DATASET" --repo-type dataset --local-dir series
          bin/mcp-census site series/releases/*/ --did did.json --out site
          tar --create --file artifact.tar --directory site .
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: github-pages
          path: artifact.tar
          if-no-files-found: error
          retention-days: 1

  pages:
    name: Publish the site
    needs: site
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      pages: write # To deploy.
      id-token: write # To show Pages which workflow does.
    steps:
      - id: deployment
        uses: actions/deploy-pages@d6db90164ac5ed86f2b6aed7e0febac5b3c0c03e # v4.0.5

  proofs:
    name: Upgrade the proofs
    if: github.event.schedule == '43 15 * * *'
    needs: build
    environment: proofs
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read # For census.toml and did.json.
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: program
          path: bin
      - name: Download the series
        run: pipx run --spec "$HUB_CLIENT" hf download "$DATASET" --repo-type dataset --local-dir series
      - name: Add each release's new proofs, which needs no key
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        run: |
          chmod +x bin/mcp-census
          shopt -s nullglob
          status=0
          # One release's trouble must not hold up the others.
          for record in series/releases/*/record.json; do
            release=$(dirname "$record")
            bin/mcp-census upgrade "$release" || status=1
            bin/mcp-census upload "$release" --repo "$DATASET" || status=1
          done
          exit "$status"
