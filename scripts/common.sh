# shellcheck shell=bash
# What the scripts share. All that it prints goes to stderr, so that stdout stays cvocl's own.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build

# packages_in LIST...: the names in scripts/packages/LIST.txt. One that !RELEASE follows is not for that release.
packages_in() {
  local list release
  # shellcheck source=/dev/null
  release=$(source /etc/os-release && echo "${UBUNTU_CODENAME:-${DEBIAN_CODENAME:-${VERSION_CODENAME:-}}}") || true
  for list in "$@"; do
    sed -E "/^(#|$)| !$release( |$)/d; s/ .*//" "$root/scripts/packages/$list.txt"
  done
}

is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status} ' "$1" 2>/dev/null) =~ (^| )installed ]]
}

can_be_root() {
  ((EUID == 0)) || command -v sudo >/dev/null
}

# install_packages LIST...: installs what is missing from those lists.
install_packages() {
  local packages
  mapfile -t packages <<<"$(packages_in "$@")"
  install_missing "${packages[@]}"
}

# install_missing PACKAGE...
install_missing() {
  local package missing=() available=() as_root=()
  if ! command -v apt-get >/dev/null; then
    [[ -d $build ]] || echo "This is not Debian or Ubuntu: install the likes of scripts/packages/*.txt yourself."
    return
  fi
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing with apt-get: ${missing[*]}"
  if ! can_be_root; then
    echo "There is no sudo. As root, run: apt-get install ${missing[*]}"
    return 1
  fi
  ((EUID == 0)) || as_root=(sudo)
  # One unreachable source among several need not stop the installation.
  "${as_root[@]}" apt-get update -qq || true
  for package in "${missing[@]}"; do
    if [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]]; then
      available+=("$package")
    else
      echo "This distribution offers no $package; what needs it will fail."
    fi
  done
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${available[@]}" </dev/null
} >&2

# in_turn COMMAND...: two builds at once in one folder would spoil each other's files.
in_turn() {
  mkdir -p "$build"
  flock "$build" "$@"
}

# configure [CMAKE_OPTION]...
configure() {
  CMAKE_GENERATOR=Ninja in_turn cmake -S "$root" -B "$build" --log-level=WARNING -DCVOCL_BUILD_PROGRAM=ON "$@"
} >&2

# Makes build/venv, with scripts/packages/pip.txt on top of the distribution's Python packages.
install_python_packages() {
  local list=$root/scripts/packages/pip.txt venv=$build/venv
  if cmp -s "$list" "$venv/pip.txt"; then return; fi
  in_turn /usr/bin/python3 -m venv --system-site-packages "$venv"
  in_turn "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$list"
  cp "$list" "$venv/pip.txt"
} >&2

# compile [TARGET]
compile() {
  in_turn cmake --build "$build" --parallel "$(nproc)" ${1:+--target "$1"} </dev/null
} >&2

# install_while_compiling LIST...: for a first build. Most packages are for files, video and the window, and
# the library needs none of those.
install_while_compiling() {
  local status=0
  install_packages library
  configure -DCVOCL_BUILD_TESTS=OFF -DCVOCL_BUILD_PROGRAM=OFF
  # What fails here fails again, aloud, in the whole build.
  compile cvocl_library 2>/dev/null &
  install_packages "$@" || status=$?
  wait $! || true
  return "$status"
}

# Builds build/cvocl and all else that `cmake --install` takes, in release mode, after installing what that takes.
build_cvocl() {
  local lists=(build)
  compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null || lists+=(device)
  # A folder that is set up already, as by scripts/test, keeps its options.
  local options=()
  [[ -f $build/build.ninja || -f $build/Makefile ]] || options=(-DCVOCL_BUILD_TESTS=OFF)
  # libvips brings the most packages by far.
  if ((${#options[@]})) && command -v apt-get >/dev/null && can_be_root && ! is_installed libvips-dev; then
    install_while_compiling "${lists[@]}"
  else
    install_packages "${lists[@]}"
  fi
  if [[ -x $build/cvocl ]] && ((${#options[@]} == 0)); then
    # Usually there is nothing to do, and then nothing to say.
    compile cvocl_installable 2>&1 | sed -Eu '/Re-checking globbed|no work to do|Built target/d' >&2
  else
    configure "${options[@]}"
    compile cvocl_installable
    # A driver may be there and offer no usable device, as Mesa's do by default.
    [[ $("$build/cvocl" devices --json 2>/dev/null) == *'"default": true'* ]] || install_packages device || true
  fi
}
