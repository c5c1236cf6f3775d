# shellcheck shell=bash
# Virtual environments in target/python, for the scripts that need the Python package.

if ! python3 -c 'import ensurepip' 2>/dev/null; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends python3-venv
fi
rm -rf target/python/wheel
scripts/package.sh target/python/wheel wheel

# Enters the environment of this name, with the package as it stands in the checkout and those named after.
install() {
  python3 -m venv "target/python/$1"
  export PATH=$PWD/target/python/$1/bin:$PATH
  pip install --quiet --disable-pip-version-check --force-reinstall target/python/wheel/*.whl
  pip install --quiet --disable-pip-version-check "${@:2}"
}
