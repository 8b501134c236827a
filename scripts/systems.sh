# shellcheck shell=bash
# Bare systems to try cvocl in, for check-release and check-systems. They need root, and $system names the folder.

system=system

# expect STATUS PATTERN COMMAND...: the command ends with STATUS, and prints something that matches PATTERN.
expect() {
  local status=0 said
  said=$("${@:3}" 2>&1) || status=$?
  if ((status != $1)) || [[ ! $said =~ $2 ]]; then
    printf '%s\nFAILED: %s\nwanted status %d and "%s", got status %d\n' "$said" "${*:3}" "$1" "$2" "$status" >&2
    exit 1
  fi
  echo "ok: ${*:3}"
}

# jobs_without_a_device CVOCL...: a still, a video, and the window module's own complaint.
jobs_without_a_device() {
  expect 0 edges.png "$@" sobel test:640x480 -o edges.png
  expect 0 '5 frames' "$@" invert test:64x48 --frames 5 -o clip.mp4
  expect 0 '5 frames' "$@" blur clip.mp4 -o blurred.mkv
  DISPLAY='' expect 1 'no display' "$@" blur clip.mp4 --show
}

# make_bare_system debian|ubuntu SUITE: apt and what is essential, with the release's updates.
make_bare_system() {
  local mirror=http://deb.debian.org/debian components=main keys=
  if [[ $1 == ubuntu ]]; then
    mirror=http://archive.ubuntu.com/ubuntu components='main universe' keys=$system.keys
    # Debian 12 has no package of Ubuntu's keys.
    mmdebstrap --quiet --variant=extract --include=ubuntu-keyring trixie "$keys"
  fi
  mmdebstrap --quiet --variant=apt --keyring="$keys/usr/share/keyrings/$1-archive-keyring.gpg" \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/locale/*' --aptopt='Dpkg::Use-Pty "0"' \
    "$2" "$system" "deb $mirror $2 $components" "deb $mirror $2-updates $components"
  rm -rf "$system.keys"
  # No package starts a service.
  install <(printf '#!/bin/sh\nexit 101\n') "$system/usr/sbin/policy-rc.d"
  # pip trusts whom this machine trusts.
  [[ ! -d /usr/local/share/ca-certificates ]] || cp -rL --parents /usr/local/share/ca-certificates "$system"
}

# in_system COMMAND...: runs it in $system, whose mounts go away with the command.
# The shell stays as process 1, since xvfb-run hangs in that place.
in_system() {
  # shellcheck disable=SC2016
  unshare --mount --pid --kill-child --mount-proc="$system/proc" sh -ec '
    mount -r -t sysfs sysfs "$0/sys"
    mount -t tmpfs tmpfs "$0/dev/shm"
    mount -t devpts -o ptmxmode=666 devpts "$0/dev/pts"
    chroot "$0" env -u TMPDIR HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive "$@"
    exit' "$system" "$@"
}
