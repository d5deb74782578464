#!/usr/bin/env bash
# Usage: unshare --mount run-image.sh ROOT UID:GID COMMAND...
# Runs a command on a read-only ROOT as another user. It needs root.
set -euo pipefail
mount --bind "$1" "$1"
mount -o remount,bind,ro "$1"
exec chroot --userspec "$2" --groups '' "$1" "${@:3}"
