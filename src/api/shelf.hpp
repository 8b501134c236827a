#pragma once

// The setups that no call is using. One shelf serves all chains and threads, so one set of limits bounds
// them.

#include <memory>

#include "api/setup.hpp"

namespace cvocl::api {

struct Label {
  /// Identifies the chain.
  const void* owner = nullptr;
  Shape shape;
  Site site;

  bool operator==(const Label&) const = default;
};

/// Null if there is none.
std::unique_ptr<Setup> take_from_shelf(const Label& label);

/// Drops those that were used longest ago, where a limit demands it.
void put_on_shelf(const Label& label, std::unique_ptr<Setup> setup);

void clear_shelf_of(const void* owner);

}  // namespace cvocl::api
