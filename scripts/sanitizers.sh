# shellcheck shell=bash
# The instrumented builds that scripts/sanitize and scripts/fuzz share.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# configure_sanitized address|thread: points $build at build-address or build-thread, and configures it.
configure_sanitized() {
  local version='' flags=-fsanitize=thread fuzzer=OFF
  if apt-cache show clang-22 >/dev/null 2>&1; then version=-22; fi
  install_packages build device test
  install_missing "clang$version" "libclang-rt$version-dev" "llvm$version"
  if [[ $1 == address ]]; then
    flags="-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
    fuzzer=ON
  fi
  build=$root/build-$1
  configure -DCMAKE_CXX_COMPILER="clang++$version" -DCMAKE_BUILD_TYPE=None -DCVOCL_BUILD_TESTS=ON -DCVOCL_INSTALL=OFF \
    -DCMAKE_CXX_FLAGS="-gline-tables-only $flags -Xclang -fno-pch-timestamp" -DCVOCL_BUILD_FUZZER="$fuzzer"
}
