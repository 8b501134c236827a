#include "io/encoded_image.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "core/error.hpp"

namespace cvocl {
namespace {

constexpr const char* kExrLoader = "openexrload";

vips::VSource open_source(const std::string& path) {
  if (path == "-") {
    if (isatty(STDIN_FILENO) != 0) fail_to_read(path, "it is a terminal; pipe an image in");
    return vips::VSource::new_from_descriptor(STDIN_FILENO);
  }
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) fail_to_read(path, "it is a folder");
  if (access(path.c_str(), R_OK) != 0) fail_to_read(path, std::generic_category().message(errno));
  return vips::VSource::new_from_file(path.c_str());
}

/// A search that finds nothing would leave its complaint for the next failure to report.
template <class Search>
const char* quietly(const Search& search) {
  const char* loader = search();
  if (loader == nullptr) vips_error_clear();
  return loader;
}

}  // namespace

EncodedImage::EncodedImage(const std::string& path) : path_(path), source_(open_source(path)) {
  VipsSource* source = source_.get_source();
  // Asking a pipe for its length reads it to its end, which the passes over pages and metadata need.
  if (vips_source_length(source) <= 0) fail_to_read(path, "it is empty");
  loader_ = quietly([&] { return vips_foreign_find_load_source(source); });
  if (loader_ != nullptr) return;
  std::error_code error;
  if (std::filesystem::is_regular_file(path, error) && vips_foreign_is_a(kExrLoader, path.c_str()) != 0) {
    loader_ = kExrLoader;
    return;
  }
  bytes_.reset(vips_source_map_blob(source));
  if (!bytes_) throw vips::VError();
  loader_ = quietly([&] { return vips_foreign_find_load_buffer(bytes_->area.data, bytes_->area.length); });
  if (loader_ == nullptr) fail_to_read(path, "it is not an image in a known format");
}

vips::VOption* EncodedImage::as_argument(vips::VOption* arguments) const {
  if (loader_ == kExrLoader) return arguments->set("filename", path_.c_str());
  return bytes_ ? arguments->set("buffer", bytes_.get()) : arguments->set("source", source_);
}

const char* streaming_loader_of(const std::string& path) {
  const vips::VSource source(vips_source_new_from_file(path.c_str()));
  return quietly(
      [&] { return source.is_null() ? nullptr : vips_foreign_find_load_source(source.get_source()); });
}

void fail_to_read(const std::string& path, std::string_view reason) {
  throw IoError(fmt::format("cannot read {}: {}", path == "-" ? "standard input" : path, reason));
}

}  // namespace cvocl
