# Each step is a command that works on your own machine too.
#
# A test skips itself where something that it needs is missing. Here that must not go unnoticed, so each job that runs
# tests sets QUEUEBANK_TEST_MAY_SKIP: every skipped test is listed, and one that does not match it fails the job.
name: CI

on:
  push:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  linux:
    name: Debian, ${{ matrix.image }}
    runs-on: ubuntu-latest
    timeout-minutes: 75
    strategy:
      fail-fast: false
      matrix:
        image: ["node:20.19.0-bookworm", "node:bookworm"]
    container:
      image: ${{ matrix.image }}
      # The sandbox and check:hosts make namespaces, and killed processes leave orphans to reap.
      options: --privileged --init
    env:
      # The containers project has a job of its own.
      QUEUEBANK_TEST_MAY_SKIP: "^containers "
    steps:
      - uses: actions/checkout@v5
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # It installs every server, browser, driver and tool that a test needs.
      - run: .ci/run

  macos:
    name: macOS, Node ${{ matrix.node }}
    runs-on: macos-latest
    timeout-minutes: 75
    strategy:
      fail-fast: false
      matrix:
        node: ["20.19.0", latest]
    env:
      QUEUEBANK_CHROMIUM: /Applications/Google Chrome.app/Contents/MacOS/Google Chrome
      QUEUEBANK_FIREFOX: /Applications/Firefox.app/Contents/MacOS/firefox
      # These need Docker, Linux's namespaces or strace, or Debian's own Python.
      QUEUEBANK_TEST_MAY_SKIP: "^containers |/(sandbox|applications|cases|backups|durability|isolation|programs)[.]test|full disk|Celery"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: brew install postgresql@17 redis pgbouncer docker-compose
      - run: echo "$(brew --prefix postgresql@17)/bin" >> "$GITHUB_PATH"
      - run: python3 -m pip install "psycopg[binary]" redis
      - run: npm ci --ignore-scripts
      - run: npm test
      - run: npm run test:slow
      - run: npm run check:install

  windows:
    name: Windows, Node ${{ matrix.node }}
    runs-on: windows-latest
    timeout-minutes: 75
    strategy:
      fail-fast: false
      matrix:
        node: ["20.19.0", latest]
    env:
      # Only the embedded backend is supported on Windows, so only its suite must run in full.
      QUEUEBANK_TEST_MAY_SKIP: "^(unit|servers|containers) "
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: npm ci --ignore-scripts
      - run: npm test
      - run: npm run test:slow

  sandbox:
    name: The crash tester's sandbox, as an ordinary user on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - if: runner.os == 'macOS'
        run: brew install postgresql@17 redis
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y postgresql redis-server bubblewrap iproute2 nftables
      - name: With Ubuntu's own settings it either works, or refuses with a cure that is then applied
        if: runner.os == 'Linux'
        run: |
          status=0
          npx queuebank crash-test examples/wallet/wallet.yaml 2> refusal.txt || status=$?
          cat refusal.txt
          if [ "$status" != 0 ]; then
            test "$status" = 2
            grep -F 'sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0' refusal.txt
            sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          fi
      # Each crash test starts by proving that its sandbox blocks a port and a Unix socket, and exits with 2 if not.
      - name: Right workers pass
        run: |
          npx queuebank crash-test examples/wallet/wallet.yaml
          npx queuebank crash-test examples/transfer/bank.yaml
      - name: A worker with a bug fails
        run: |
          status=0
          npx queuebank crash-test examples/wallet/wallet-with-bug.yaml || status=$?
          test "$status" = 1

  compose:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci --ignore-scripts
      - run: npm run check:docker

  testcontainers:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      QUEUEBANK_TEST_MAY_SKIP: "^$" # Matches no test.
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci --ignore-scripts
      - run: npm run test:slow -- --project containers
