#!/bin/sh
# Starts the binary for this machine. A bundle can name one command for each
# system, but not for each processor.
case $(uname -s) in
Darwin) system=darwin ;;
*) system=linux ;;
esac
case $(uname -m) in
arm64 | aarch64) arch=arm64 ;;
x86_64 | amd64) arch=amd64 ;;
*) arch=$(uname -m) ;;
esac

binary=$(dirname "$0")/roster-$system-$arch
if [ ! -f "$binary" ]; then
	echo "roster: this bundle has no binary for $system/$arch" >&2
	exit 1
fi
# Some hosts unpack a bundle without its file modes.
[ -x "$binary" ] || chmod +x "$binary"
exec "$binary" "$@"
