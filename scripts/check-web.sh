#!/usr/bin/env bash
# Builds, lints and tests the JavaScript package and the calculator page, in Node and in Chromium.
# The page is tested as it builds now and as it is committed. It installs what is missing with apt-get.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v npm >/dev/null || ! command -v "${CHROMIUM:-chromium}" >/dev/null; then
  apt-get update -qq
  command -v npm >/dev/null || apt-get install -y -qq --no-install-recommends nodejs npm
  apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
fi
fresh=$PWD/target/calculator.html
scripts/build-web.sh "$fresh"
# The commands as the tests build them.
cargo test --quiet --locked --no-run --test cli

cd crates/web
npm run --silent lint
npx prettier --log-level warn --config package.json --check ../../scripts/libraries/npm.mjs
npx eslint --stdin --stdin-filename npm.mjs <../../scripts/libraries/npm.mjs
BLOOMLAB_PAGE=$fresh npm test --silent
if ! cmp --quiet "$fresh" ../../results/calculator.html; then
  npx tsx --test tests/answers.test.ts || {
    echo "results/calculator.html is out of date; run scripts/build-web.sh" >&2
    exit 1
  }
fi
