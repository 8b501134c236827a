# Compare, bench, doctor and tune.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(cvocl_tools STATIC ${sources})
cvocl_unite(cvocl_tools compare *.cpp compare/*.cpp doctor/*.cpp)
cvocl_unite(cvocl_tools suite suite/*.cpp report/*.cpp tuning/*.cpp)
target_link_libraries(cvocl_tools PUBLIC cvocl_jobs nlohmann_json::nlohmann_json)
target_compile_options(cvocl_tools PRIVATE ${CVOCL_COLD_CODE})
cvocl_precompile(cvocl_tools <nlohmann/json.hpp>)
# A baseline that the device is measured against, and a loop over pixels.
set_source_files_properties(suite/cpu_matmul.cpp compare/differences.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_PRECOMPILE_HEADERS ON)
