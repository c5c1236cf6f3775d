#!/usr/bin/env bash
# Runs the study of other libraries into results/, with the newest from PyPI, npm and crates.io. It needs
# Python, Node, a JDK, and Guava from Debian or at GUAVA_JAR. Arguments, such as --seed 7, go to the study.
set -euo pipefail
cd "$(dirname "$0")/.."
work=target/libraries
contenders=()
# Takes its name, its version and its command.
enter() { contenders+=(--contender "$1@$2=$3"); }

mkdir -p $work
python3 -m venv $work/venv
for name in abloom pybloom-live pybloomfiltermmap3 rbloom; do
  $work/venv/bin/pip install --quiet --disable-pip-version-check --upgrade $name
  version=$($work/venv/bin/pip show $name | sed -n 's/^Version: //p')
  enter "pypi/$name" "$version" "$work/venv/bin/python scripts/libraries/pypi.py $name"
done

cp scripts/libraries/npm.mjs $work
for name in bloomfilter bloom-filters; do
  npm install --silent --prefix $work $name@latest
  version=$(node -p "require('./$work/node_modules/$name/package.json').version")
  enter "npm/$name" "$version" "node $work/npm.mjs $name"
done

crates=(--quiet --manifest-path scripts/libraries/crates/Cargo.toml)
cargo update "${crates[@]}"
cargo build "${crates[@]}" --release --target-dir $work
for name in bloomfilter fastbloom; do
  version=$(cargo pkgid "${crates[@]}" $name)
  enter "crates/$name" "${version##*@}" "$work/release/libraries $name"
done

jar=${GUAVA_JAR:-/usr/share/java/guava.jar}
version=$(unzip -p "$jar" META-INF/maven/com.google.guava/guava/pom.properties | sed -n 's/^version=//p')
javac -nowarn -cp "$jar" -d $work scripts/libraries/Guava.java
enter guava "$version" "java -cp $jar:$work Guava"

cargo run --quiet --release --locked -- study libraries --out results --timeout 1800 "${contenders[@]}" "$@"
