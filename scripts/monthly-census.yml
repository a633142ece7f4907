# A census each month, on GitHub Actions. Copy this file to .github/workflows/ in a repository that has your
# census.toml and did.json (but not your key) at its root. Create the dataset on the hub, empty, and then set:
#
#   repository variables    MCP_CENSUS_GIT (where the source is), MCP_CENSUS_REV (a full commit hash),
#                           CENSUS_DATASET (OWNER/NAME)
#   repository secret       HF_READ_TOKEN, if the dataset is private
#   environment `signing`   secrets MCP_CENSUS_SIGNING_KEY (the PEM text) and HF_TOKEN
#   environment `proofs`    secret HF_TOKEN
#   Pages                   the source "GitHub Actions", for the site
#
# For a census each night, set the variable CENSUS_EVERY to `day`, and the first `cron` below to "17 3 * * *". Set
# `without_tables = true` in census.toml too, so that a night stores little more than what has changed.
#
# Limit both environments to the default branch. After a failure, choose "Re-run failed jobs" within a week: each
# goes on from where it stopped.
#
# GitHub's terms allow its hosted runners only for producing, testing, deploying or publishing the repository's own
# project. Read them, and judge whether your census is that. If it is not, change `runs-on` to a runner of your own,
# or use systemd/.
#
# On GitHub Free, environments and Pages need a public repository, whose artifacts anyone can download. They hold the
# evidence, so a census that withholds it is refused there. That needs a private repository on a paid plan, or systemd/.
name: Monthly census

on:
  schedule:
    - cron: "17 3 1 * *" # The census. The jobs below tell the two schedules apart by this text.
    - cron: "43 15 * * *" # The proofs, which calendars have ready only after some hours.
  workflow_dispatch:
    inputs:
      id:
        description: The release's id, in place of the period's
        type: string
      allow_partial:
        description: Sign even if a catalogue or the probe was cut short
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
  PARTIAL: ${{ inputs.allow_partial && 'yes' || '' }}

jobs:
  # GitHub drops a cache that is not used for a week. The daily run keeps this one.
  build:
    name: Build, unless this revision is cached
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - id: cache
        uses: actions/cache@5a3ec84eff668545956fd18022155c47e93e2684 # v4.2.3
        with:
          key: mcp-census-ubuntu-24.04-${{ vars.MCP_CENSUS_REV }}
          path: bin
      - name: Install the pinned revision
        if: steps.cache.outputs.cache-hit != 'true'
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

  # GitHub disables a schedule after 60 days with no activity in the repository.
  keep-alive:
    name: Keep the schedule enabled
    if: github.event.schedule == '43 15 * * *'
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      actions: write # To enable this workflow.
    steps:
      - name: Enable this workflow again
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh api --method PUT "repos/$GITHUB_REPOSITORY/actions/workflows/$(basename "${GITHUB_WORKFLOW_REF%@*}")/enable"

  plan:
    name: Frame and plan
    if: github.event.schedule != '43 15 * * *'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    outputs:
      due: ${{ steps.plan.outputs.due }}
    permissions:
      contents: read # For census.toml and did.json.
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/cache/restore@5a3ec84eff668545956fd18022155c47e93e2684 # v4.2.3
        with:
          key: mcp-census-ubuntu-24.04-${{ vars.MCP_CENSUS_REV }}
          path: bin
          fail-on-cache-miss: true
      - id: plan
        name: Plan this period's census, unless it is published
        env:
          EVERY: ${{ vars.CENSUS_EVERY || 'month' }}
          ID: ${{ inputs.id }}
          PUBLIC: ${{ !github.event.repository.private && 'yes' || '' }}
          HF_TOKEN: ${{ secrets.HF_READ_TOKEN }}
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          bin/mcp-census cycle plan work --every "$EVERY" --repo "$DATASET" --did did.json \
            ${ID:+--id "$ID"} ${PARTIAL:+--allow-partial} ${PUBLIC:+--work-is-public}
          echo "due=$(jq .due work/cycle.json)" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: planned
          path: |
            work/cycle.json
            work/runs
          if-no-files-found: error
          retention-days: 7

  probe:
    name: Probe
    if: needs.plan.outputs.due == 'true'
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
      - uses: actions/cache/restore@5a3ec84eff668545956fd18022155c47e93e2684 # v4.2.3
        with:
          key: mcp-census-ubuntu-24.04-${{ vars.MCP_CENSUS_REV }}
          path: bin
          fail-on-cache-miss: true
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: planned
          path: work
      # The journal of an earlier attempt. Unlike a name, a pattern may match nothing.
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          pattern: shard-${{ matrix.shard }}
          merge-multiple: true
          path: work/shards
      - name: Probe one shard, and stop well before the limit of six hours
        timeout-minutes: 330
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: bin/mcp-census cycle probe work --shard "$SHARD" --budget 5h
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: work/shards
          overwrite: true
          retention-days: 7

  sign:
    name: Sign and upload
    needs: probe
    environment: signing
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions:
      contents: read # For census.toml and did.json.
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/cache/restore@5a3ec84eff668545956fd18022155c47e93e2684 # v4.2.3
        with:
          key: mcp-census-ubuntu-24.04-${{ vars.MCP_CENSUS_REV }}
          path: bin
          fail-on-cache-miss: true
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: planned
          path: work
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          pattern: shard-*
          merge-multiple: true
          path: work/shards
      - name: Merge, sign, stamp and upload
        env:
          MCP_CENSUS_SIGNING_KEY: ${{ secrets.MCP_CENSUS_SIGNING_KEY }}
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        run: bin/mcp-census cycle publish work --repo "$DATASET" --did did.json ${PARTIAL:+--allow-partial}

  # Also when no census was due, so that a run by hand puts a correction on the site.
  site:
    name: Build the site
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    needs: [plan, sign]
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions:
      contents: read # For census.toml and did.json.
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/cache/restore@5a3ec84eff668545956fd18022155c47e93e2684 # v4.2.3
        with:
          key: mcp-census-ubuntu-24.04-${{ vars.MCP_CENSUS_REV }}
          path: bin
          fail-on-cache-miss: true
      # With this, only the last two releases are fetched whole and replayed. Without it, all are.
      - uses: actions/cache@5a3ec84eff668545956fd18022155c47e93e2684 # v4.2.3
        with:
          key: views-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: views-
          path: work/cache
      - name: Verify the series as published, and build its site
        env:
          HF_TOKEN: ${{ secrets.HF_READ_TOKEN }}
        run: |
          bin/mcp-census cycle site work --repo "$DATASET" --did did.json --out site
          tar --create --file artifact.tar --directory site .
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: github-pages
          path: artifact.tar
          if-no-files-found: error
          overwrite: true
          retention-days: 1

  pages:
    name: Publish the site
    if: ${{ !cancelled() && needs.site.result == 'success' }}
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
      - uses: actions/cache/restore@5a3ec84eff668545956fd18022155c47e93e2684 # v4.2.3
        with:
          key: mcp-census-ubuntu-24.04-${{ vars.MCP_CENSUS_REV }}
          path: bin
          fail-on-cache-miss: true
      - name: Add the proofs that have reached Bitcoin, which needs no key
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
        run: bin/mcp-census cycle proofs work --repo "$DATASET" --did did.json
