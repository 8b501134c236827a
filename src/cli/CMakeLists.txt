add_compile_options(${CVOCL_COLD_CODE})

# Apart from main, so that the manual page can be made from the same tables.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.cpp)
cvocl_embed(completion_scripts.inc ${CMAKE_CURRENT_SOURCE_DIR}/completion cvocl.*)
# A target of its own, so that clang-tidy's folder can have it without building the libraries.
add_custom_target(cvocl_completion_scripts DEPENDS completion_scripts.inc)
add_library(cvocl_cli STATIC ${sources})
cvocl_unite(cvocl_cli options options/*.cpp completion/*.cpp terminal/*.cpp)
cvocl_unite(cvocl_cli commands *.cpp commands/*.cpp)
cvocl_unite(cvocl_cli job job/*.cpp compare/*.cpp)
add_dependencies(cvocl_cli cvocl_completion_scripts)
target_compile_definitions(cvocl_cli PUBLIC CVOCL_VERSION="${PROJECT_VERSION}")
target_include_directories(cvocl_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(cvocl_cli PUBLIC cvocl_tools PRIVATE CLI11::CLI11 spdlog::spdlog)
target_precompile_headers(cvocl_cli REUSE_FROM cvocl_tools)

add_executable(cvocl main.cpp)
add_executable(cvocl::program ALIAS cvocl)
target_link_libraries(cvocl PRIVATE cvocl_cli)
