# Parsing these is a third of the build. Further arguments are more headers for this target.
function(cvocl_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <cmath> <filesystem> <functional> <map> <memory>
                            <optional> <span> <variant> <fmt/format.h> <opencv2/core.hpp> ${ARGN})
endfunction()
