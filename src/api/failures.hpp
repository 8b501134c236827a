#pragma once

namespace cvocl::api {

/// Throws the exception being handled as one of those that the public headers promise. Where `users_kernels`
/// are in play, a program that does not compile is the user's mistake and not the device's.
[[noreturn]] void rethrow_typed(bool users_kernels = false);

}  // namespace cvocl::api
