# shellcheck shell=bash
# A virtual environment in target/python, for the scripts that need the Python package.

if ! python3 -c 'import ensurepip' 2>/dev/null; then
  apt-get update -qq
  apt-get install -y -qq --no-install-recommends python3-venv
fi
python3 -m venv target/python
export PATH=$PWD/target/python/bin:$PATH

# Installs the package as it stands in the checkout, and those that are named.
install() {
  pip install --quiet --disable-pip-version-check . "$@"
}
