#!/usr/bin/env bash
# Gradescope runs this once, to build its image. The grader is in the zip, so only Node may be missing,
# and what needs.txt lists for a lab whose solutions are ordinary programs.
set -euo pipefail
source_folder=$(cd "$(dirname "$0")" && pwd)
export PATH="$source_folder/node/bin:$PATH"

if ! node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 100 + +minor < 2019 ? 1 : 0)' 2>/dev/null; then
  version=v22.14.0
  case $(uname -m) in aarch64) machine=arm64 ;; *) machine=x64 ;; esac
  archive="node-$version-linux-$machine.tar.gz"
  command -v curl >/dev/null || { apt-get update && apt-get install -y curl ca-certificates; }
  mkdir -p "$source_folder/node"
  cd "$source_folder/node"
  curl -fsSLO "https://nodejs.org/dist/$version/$archive"
  curl -fsSL "https://nodejs.org/dist/$version/SHASUMS256.txt" | grep " $archive\$" | sha256sum --check
  tar -xzf "$archive" --strip-components=1
  rm "$archive"
fi

needs() { grep -qsx "$1" "$source_folder/needs.txt"; }
add_packages() { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"; }
if needs postgresql && ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then add_packages postgresql; fi
if needs redis && ! command -v redis-server >/dev/null; then add_packages redis-server; fi
if needs python && ! /usr/bin/python3 -c 'import psycopg' 2>/dev/null; then
  # Ubuntu 22.04 has no package of psycopg 3.
  add_packages python3-psycopg || { add_packages python3-pip && /usr/bin/python3 -m pip install 'psycopg[binary]'; }
fi
if needs java && ! { command -v javac >/dev/null && [ -e /usr/share/java/postgresql.jar ]; }; then
  add_packages openjdk-17-jdk-headless libpostgresql-jdbc-java || add_packages default-jdk-headless libpostgresql-jdbc-java
fi

# Better to fail the build than the first student.
node "$source_folder/grader/dist/services/labs/simulated/grader/judge.js"
if needs postgresql; then node "$source_folder/grader/dist/services/labs/sql/run-checks.js"; fi
echo "The queuebank grader is ready, on Node $(node --version)."
