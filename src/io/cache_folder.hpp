#pragma once

namespace cvocl {

/// PoCL offers no device unless it can write its cache, and with no home folder it and OpenCV pick folders
/// that all users share. In both cases this points them at the user's own folder among the temporary files.
/// Call it before the drivers start, since they read the variables that it sets.
void find_room_for_kernel_caches();

}  // namespace cvocl
