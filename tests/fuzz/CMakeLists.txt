# With Clang, one libFuzzer program for all targets; scripts/fuzz builds and runs it.
option(CVOCL_BUILD_FUZZER "Build the fuzzer, and instrument the engine for it" OFF)
if(CVOCL_BUILD_FUZZER)
  target_compile_options(cvocl_engine PRIVATE -O1 -fsanitize=fuzzer-no-link)
  set_source_files_properties(${PROJECT_SOURCE_DIR}/src/tools/tuning/tuning_store.cpp TARGET_DIRECTORY cvocl_tools
    PROPERTIES COMPILE_OPTIONS "-O1;-fsanitize=fuzzer-no-link" SKIP_PRECOMPILE_HEADERS ON)
  set(jpeg_parsers header.cpp huffman.cpp scan.cpp)
  list(TRANSFORM jpeg_parsers PREPEND ${PROJECT_SOURCE_DIR}/src/codecs/jpeg/)
  set_source_files_properties(${jpeg_parsers} TARGET_DIRECTORY cvocl_jobs PROPERTIES
    COMPILE_OPTIONS "-O1;-fsanitize=fuzzer-no-link" SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
  add_executable(fuzzer entry.cpp targets.cpp ../support/scratch.cpp)
  target_include_directories(fuzzer PRIVATE ..)
  target_compile_options(fuzzer PRIVATE -O1 -fsanitize=fuzzer-no-link)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzzer PRIVATE cvocl_tools)
endif()
