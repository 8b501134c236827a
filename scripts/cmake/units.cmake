# Sources are compiled several at a time, as unity builds, so that headers are parsed and templates are instantiated
# once for each unit. A unit of 1,000 to 2,000 lines takes about ten seconds and under 1 GB.
if(CMAKE_SCRIPT_MODE_FILE)
  # The project's headers come first, so that they stay in the namespace cvocl itself.
  set(includes "")
  set(text "")
  foreach(source IN LISTS SOURCES)
    file(STRINGS ${source} lines REGEX "^#include \"")
    list(APPEND includes ${lines})
    cmake_path(GET source STEM name)
    string(APPEND text "\nnamespace cvocl::${name}_cpp { using namespace cvocl; }\n"
                       "#define cvocl cvocl::${name}_cpp\n#include \"${source}\"\n#undef cvocl\n")
    string(REPLACE "%" ${name} export "${EXPORT}")
    string(APPEND text "${export}\n")
  endforeach()
  list(REMOVE_DUPLICATES includes)
  list(JOIN includes "\n" includes)
  file(WRITE ${OUTPUT} "${includes}\n${text}")
  return()
endif()

# In a build for debugging, one edit compiles one file.
if(NOT DEFINED CMAKE_UNITY_BUILD AND CMAKE_BUILD_TYPE MATCHES "^(Rel|MinSizeRel|None|$)")
  set(CMAKE_UNITY_BUILD ON)
endif()

# cvocl_unite(TARGET NAME PATTERN...) makes one unit of TARGET's sources that match. No two of them may define the
# same name, even in an unnamed namespace. A source in no unit, or with flags of its own, is compiled alone.
function(cvocl_unite target name)
  file(GLOB sources ${ARGN})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# cvocl_optimise_lightly(TARGET NAME...) is for units with no hot loop, which then compile a third sooner.
function(cvocl_optimise_lightly target)
  # From 13 on, GCC takes a precompiled header only at the level that made it, which would cost as much.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    return()
  endif()
  foreach(name IN LISTS ARGN)
    set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${name}_cxx.cxx
                 APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
  endforeach()
endfunction()

# cvocl_add_isolated_unit(TARGET NAME EXPORT SOURCE...) adds sources as one unit in which their names cannot meet:
# what FILE.cpp puts in the namespace cvocl goes to cvocl::FILE_cpp. So it cannot define what a header declares.
# The code EXPORT follows each, with FILE in place of each %.
function(cvocl_add_isolated_unit target name export)
  if(NOT CMAKE_UNITY_BUILD)
    target_sources(${target} PRIVATE ${ARGN})
    return()
  endif()
  set(unit ${CMAKE_CURRENT_BINARY_DIR}/${name}_unit.cpp)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  add_custom_command(
    OUTPUT ${unit}
    COMMAND ${CMAKE_COMMAND} "-DSOURCES=${ARGN}" "-DEXPORT=${export}" -DOUTPUT=${unit} -P ${script}
    DEPENDS ${ARGN} ${script}
    VERBATIM)
  target_sources(${target} PRIVATE ${unit})
  set_source_files_properties(${unit} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
