// Python with a sanitizer's runtime, which must be in the process before an instrumented module loads.

extern "C" int Py_BytesMain(int count, char** arguments);

/// Python frees little of its memory at the exit.
// NOLINTNEXTLINE(bugprone-reserved-identifier): LeakSanitizer calls it by this name.
extern "C" int __lsan_is_turned_off() {
  return 1;
}

int main(int count, char** arguments) {
  return Py_BytesMain(count, arguments);
}
