name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.machine.platform }}, Go ${{ matrix.go }}
    strategy:
      fail-fast: false
      matrix:
        go: ["1.26", "1.27"]
        machine:
          - { platform: linux/amd64, runner: ubuntu-24.04 }
          - { platform: linux/arm64, runner: ubuntu-24.04-arm }
          - { platform: windows/amd64, runner: windows-2025 }
          - { platform: darwin/arm64, runner: macos-15 }
          - { platform: darwin/amd64, runner: macos-15-intel }
    runs-on: ${{ matrix.machine.runner }}
    timeout-minutes: 45
    steps:
      - name: Keep the line endings of expected output
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: ${{ matrix.go }}
          check-latest: true
      - run: go vet ./...
      - run: go test -timeout 30m ./...

  release:
    name: Release binaries
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - run: .ci/platforms unsupported
      - run: go run ./internal/tools/release
      - uses: actions/upload-artifact@v4
        with:
          name: graft
          path: dist
