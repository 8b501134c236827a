#pragma once

#include "ocl/fitting.hpp"
#include "plan/layout.hpp"

namespace cvocl {

/// Returns what `build` makes of the pass, which is laid out anew for as long as that throws ocl::Misfit. A
/// tuned tiling that the driver refuses gives way to the default.
template <class Build>
auto fit_pass(Pass& pass, const Target& target, const Tuning& tuning, const Build& build) {
  const auto fit = [&](const Tuning& tilings) {
    return ocl::fitted(target, [&](const Target& narrowed) {
      lay_out(pass, narrowed, tilings);
      return build();
    });
  };
  try {
    return fit(tuning);
  } catch (const DeviceError&) {
    if (!tuning.contains(pass.tuning_key)) throw;
    return fit({});
  }
}

}  // namespace cvocl
