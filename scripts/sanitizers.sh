# shellcheck shell=bash
# The instrumented builds of scripts/sanitize and scripts/fuzz.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# configure_sanitized address|thread [CMAKE_OPTION]...: configures $build for Clang and those sanitizers.
configure_sanitized() {
  local version='' flags=-fsanitize=thread
  if apt-cache show clang-22 >/dev/null 2>&1; then version=-22; fi
  install_missing "clang$version" "libclang-rt$version-dev" "llvm$version"
  if [[ $1 == address ]]; then
    flags="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
  fi
  # A new Clang finds fault with an old libstdc++'s stable_sort.
  flags+=" -Wno-deprecated-declarations"
  configure -DCMAKE_CXX_COMPILER="clang++$version" -DCMAKE_BUILD_TYPE=None -DCVOCL_BUILD_TESTS=ON -DCVOCL_INSTALL=OFF \
    -DCMAKE_CXX_FLAGS="-gline-tables-only $flags -Xclang -fno-pch-timestamp" "${@:2}"
}
