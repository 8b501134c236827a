#include "io/still/libtiff.hpp"

#include <unistd.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <string_view>

#include "io/still.hpp"

namespace cvocl {
namespace {

template <bool IsError>
int note_tiff_complaint(TIFF*, void* to, const char* module, const char* form, va_list arguments) {
  // Most warnings are about harmless oddities in tags.
  const std::string_view name = module == nullptr ? "" : module;
  if (!IsError && name != "JPEGLib" && !name.starts_with("Fax")) return 1;
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), form, arguments);
  TiffComplaints& complaints = *static_cast<TiffComplaints*>(to);
  if (complaints.first_fault.empty()) complaints.first_fault = text.data();
  if (IsError) complaints.latest_error = text.data();
  return 1;
}

TIFF* open_tiff_by(auto open, const char* mode, const TiffAccess& access, auto... options) {
  return open(
      "TIFF", mode, access.client, access.read, access.write, access.seek, [](thandle_t) { return 0; },
      access.size, access.map, [](thandle_t, void*, toff_t) {}, options...);
}

}  // namespace

#if TIFFLIB_VERSION >= 20221213

namespace {

auto options_for(TiffComplaints* complaints) {
  std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                       TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note_tiff_complaint<true>, complaints);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note_tiff_complaint<false>, complaints);
  return options;
}

}  // namespace

TiffComplaints::~TiffComplaints() = default;

TIFF* TiffComplaints::open(const char* mode, const TiffAccess& access) {
  return open_tiff_by(TIFFClientOpenExt, mode, access, options_for(this).get());
}

TIFF* TiffComplaints::open(const char* mode, int descriptor) {
  return TIFFFdOpenExt(descriptor, "TIFF", mode, options_for(this).get());
}

bool is_big_tiff(TIFF* tiff) {
  return TIFFIsBigTIFF(tiff) != 0;
}

int number_size_of(const TIFFField* field) {
  return TIFFFieldSetGetSize(field);
}

#else

// Before 4.5, all files share their handlers, which tell them apart by the client.
namespace {

std::mutex tiff_clients_mutex;
std::map<thandle_t, TiffComplaints*> tiff_clients;
TIFFErrorHandler tiff_handler_of_libvips = nullptr;

template <bool IsError>
void route_tiff_complaint(thandle_t client, const char* module, const char* form, va_list arguments) {
  const std::lock_guard lock(tiff_clients_mutex);
  if (const auto found = tiff_clients.find(client); found != tiff_clients.end()) {
    note_tiff_complaint<IsError>(nullptr, found->second, module, form, arguments);
  } else if (IsError && tiff_handler_of_libvips != nullptr) {
    tiff_handler_of_libvips(module, form, arguments);
  }
}

void add_tiff_client(thandle_t client, TiffComplaints* complaints) {
  static std::once_flag once;
  std::call_once(once, [] {
    start_codecs();
    tiff_handler_of_libvips = TIFFSetErrorHandler(nullptr);
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandlerExt(route_tiff_complaint<true>);
    TIFFSetWarningHandlerExt(route_tiff_complaint<false>);
  });
  const std::lock_guard lock(tiff_clients_mutex);
  tiff_clients[client] = complaints;
}

}  // namespace

TiffComplaints::~TiffComplaints() {
  const std::lock_guard lock(tiff_clients_mutex);
  std::erase_if(tiff_clients, [this](const auto& entry) { return entry.second == this; });
}

TIFF* TiffComplaints::open(const char* mode, const TiffAccess& access) {
  add_tiff_client(access.client, this);
  return open_tiff_by(TIFFClientOpen, mode, access);
}

TIFF* TiffComplaints::open(const char* mode, int descriptor) {
  // libtiff keeps the descriptor in the client's place.
  add_tiff_client(reinterpret_cast<thandle_t>(static_cast<std::intptr_t>(descriptor)), this);
  return TIFFFdOpen(descriptor, "TIFF", mode);
}

bool is_big_tiff(TIFF* tiff) {
  std::uint16_t version = 0;
  // cvocl writes in the machine's own byte order.
  return pread(TIFFFileno(tiff), &version, sizeof version, 2) == sizeof version &&
         version == TIFF_VERSION_BIG;
}

int number_size_of(const TIFFField* field) {
  const TIFFDataType type = TIFFFieldDataType(field);
  return type == TIFF_RATIONAL || type == TIFF_SRATIONAL ? int{sizeof(float)} : TIFFDataWidth(type);
}

#endif

}  // namespace cvocl
