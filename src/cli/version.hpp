#pragma once

namespace cvocl::cli {

/// cvocl's version, its libraries' and the places of its modules. Loads no OpenCL driver.
void print_version(bool as_json);

}  // namespace cvocl::cli
