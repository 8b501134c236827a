// A module of its own, since libavdevice brings 80 more libraries than video files need.

extern "C" {
#include <libavdevice/avdevice.h>
}

#include "io/modules.hpp"

extern "C" __attribute__((visibility("default"))) void* cvocl_module(int version) {
  static bool registered = (avdevice_register_all(), true);
  return version == cvocl::kModuleVersion ? &registered : nullptr;
}
