# Builds the binaries of a tag such as v0.2.0, and puts them with their checksums into a draft release.
# `cargo binstall` finds them by the metadata in pipeline/cli/Cargo.toml.
name: Release

on:
  push:
    tags: ["v*"]

permissions: {}

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  build:
    name: Build for ${{ matrix.target }}
    strategy:
      matrix:
        # An older Ubuntu, so that the binary runs with an older C library too.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: aarch64-apple-darwin, runner: macos-14 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read # To check the source out.
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - name: Build, and try the binary
        run: |
          rustup toolchain install 1.95 --profile minimal --no-self-update
          cargo +1.95 build --locked --release --package mcp-census
          [[ "$(target/release/mcp-census --version)" == "mcp-census ${GITHUB_REF_NAME#v}" ]]
          target/release/mcp-census demo "$RUNNER_TEMP/demo"
      - name: Pack it
        env:
          TARGET: ${{ matrix.target }}
        run: tar -czf "mcp-census-$TARGET.tar.gz" LICENSE -C target/release mcp-census
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: ${{ matrix.target }}
          path: mcp-census-*.tar.gz

  publish:
    name: Draft the release
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # To create the release.
    steps:
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          merge-multiple: true
      - name: Add checksums, and upload
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum mcp-census-*.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag --generate-notes \
            SHA256SUMS mcp-census-*.tar.gz
