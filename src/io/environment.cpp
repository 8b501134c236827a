// The calls that change the environment, in place of the C library's, for every library in the process.
//
// Drivers and codecs set variables as they start, on whichever thread that is. Before 2.41, glibc then frees
// or shifts the table that another thread's getenv() may be walking. Here a table is never changed or freed
// once `environ` has pointed to it: a change publishes a copy. There is no lock, so a forked child may call
// them too.

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <span>
#include <string_view>

namespace {

/// Each table names the one before it past its end, which keeps them all in a leak checker's sight.
constexpr std::size_t kTrailingSlots = 2;

int fail(int cause) {
  errno = cause;
  return -1;
}

bool is_name(const char* name) {
  return name != nullptr && *name != '\0' && std::strchr(name, '=') == nullptr;
}

std::span<char*> entries_of(char** table) {
  std::size_t count = 0;
  while (table != nullptr && table[count] != nullptr) ++count;
  return {table, count};
}

/// Publishes the entries that `keep` accepts, followed by `addition` if there is one.
template <class Predicate>
int publish(Predicate keep, char* addition) {
  const std::atomic_ref<char**> current(environ);
  for (char** old = current.load();;) {
    const std::span<char*> entries = entries_of(old);
    auto* const table = new (std::nothrow) char*[entries.size() + 1 + kTrailingSlots]();
    if (table == nullptr) return fail(ENOMEM);
    char** const end = std::copy_if(entries.begin(), entries.end(), table, keep);
    end[0] = addition;
    end[kTrailingSlots] = reinterpret_cast<char*>(old);
    if (current.compare_exchange_strong(old, table)) return 0;
    delete[] table;
  }
}

/// With no `entry`, it removes the variable.
int replace(std::string_view name, char* entry) {
  return publish(
      [name](std::string_view other) {
        return !other.starts_with(name) || !other.substr(name.size()).starts_with('=');
      },
      entry);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved.
extern "C" {

int setenv(const char* name, const char* value, int overwrite) noexcept {
  if (!is_name(name)) return fail(EINVAL);
  // A library may set the same value for each file, which must not cost a table each time.
  const char* present = std::getenv(name);
  if (present != nullptr && (overwrite == 0 || std::strcmp(present, value) == 0)) return 0;
  char* entry = nullptr;
  if (asprintf(&entry, "%s=%s", name, value) < 0) return fail(ENOMEM);
  const int status = replace(name, entry);
  if (status != 0) std::free(entry);
  return status;
}

int unsetenv(const char* name) noexcept {
  if (!is_name(name)) return fail(EINVAL);
  return std::getenv(name) == nullptr ? 0 : replace(name, nullptr);
}

int putenv(char* entry) noexcept {
  const char* equals = std::strchr(entry, '=');
  return equals == nullptr ? unsetenv(entry) : replace(std::string_view(entry, equals - entry), entry);
}

int clearenv() noexcept {
  return publish([](const char*) { return false; }, nullptr);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
