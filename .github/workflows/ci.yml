# What .ci/run cannot try: other systems, the newest Node, and real containers.
# Each step is a command that works on your own machine too.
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

jobs:
  test:
    name: ${{ matrix.os }}, Node ${{ matrix.node }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: ["20.19.0", latest]
    env:
      # They have a job of their own.
      QUEUEBANK_TEST_SKIP: containers
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - name: Install PostgreSQL and Redis
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y postgresql redis-server
      - name: Install PostgreSQL and Redis
        if: runner.os == 'macOS'
        run: brew install postgresql@17 redis
      - run: npm ci --ignore-scripts
      - run: npm run lint
      - run: npm run typecheck
      - run: npm test
      - run: npm run test:slow
      - run: npm run check:install
        if: runner.os != 'Windows'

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
      # Without this, a Docker that does not work would skip every test, and the job would pass.
      QUEUEBANK_TEST_REQUIRE: containers
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          cache: npm
      - run: npm ci --ignore-scripts
      - run: npm run test:slow -- --project containers
