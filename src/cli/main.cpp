#include <fmt/format.h>

int main() {
  fmt::print("cvocl {}\n", CVOCL_VERSION);
}
