#!/bin/sh
# Installs those of the named Debian or Ubuntu packages that are missing.
set -eu
if ! command -v apt-get >/dev/null; then
    echo "No apt-get here; make sure that you have the equivalents of: $*"
    exit
fi
missing=
for package; do
    dpkg-query --show --showformat='${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' \
        || missing="$missing $package"
done
[ -n "$missing" ] || exit 0
echo "Installing$missing"
[ "$(id -u)" = 0 ] && sudo= || sudo=sudo
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends $missing
