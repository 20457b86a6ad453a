#!/usr/bin/env bash
# Gradescope runs this once, to build its image. The grader is in the zip, so only Node may be missing.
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

# Better to fail the build than the first student.
node "$source_folder/grader/dist/services/labs/grading/judge.js"
echo "The queuebank grader is ready, on Node $(node --version)."
