#include "io/still/versions.hpp"

#include <fmt/format.h>
#include <libdeflate.h>
#include <tiffio.h>

#include "filters/common/icc_conversion.hpp"
#include "io/still/libvips.hpp"

namespace cvocl {

std::vector<std::pair<std::string, std::string>> still_library_versions() {
  // "LIBTIFF, Version 4.5.0", and then the copyright.
  std::string tiff = TIFFGetVersion();
  tiff = tiff.substr(0, tiff.find('\n'));
  return {{"libvips", fmt::format("{}.{}.{}", vips_version(0), vips_version(1), vips_version(2))},
          {"libjpeg", CVOCL_LIBJPEG_VERSION},
          {"libdeflate", LIBDEFLATE_VERSION_STRING},
          {"libtiff", tiff.substr(tiff.rfind(' ') + 1)},
          {"lcms", lcms_version()}};
}

}  // namespace cvocl
