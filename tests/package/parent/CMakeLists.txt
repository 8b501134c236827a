# A project that fetches cvocl from the git repository URL, and builds the library's sample as its own program.
cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(cvocl GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(cvocl)

add_executable(edges ${cvocl_SOURCE_DIR}/samples/library/edges.cpp)
target_link_libraries(edges PRIVATE cvocl::cvocl)
set_target_properties(edges PROPERTIES EXPORT_COMPILE_COMMANDS ON)
install(TARGETS edges)
