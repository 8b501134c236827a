#pragma once

// The errors that the engine throws are the library's public ones.

#include "cvocl/error.hpp"  // IWYU pragma: export
