# Adds the filters to the engine, and writes filter_list.inc for registry.cpp. Each FAMILY/NAME.cpp here defines
# `Filter NAME_filter()` and nothing else that another file can use; what filters share is in common/. The folder
# two_images is the family "Two images". These families come first, and the others by the alphabet.
set(leading_families colour smoothing edges binary morphology histogram geometry)

file(GLOB filter_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_LIST_DIR} ${CMAKE_CURRENT_LIST_DIR}/*/*.cpp)
list(FILTER filter_files EXCLUDE REGEX "^(common|user)/")
list(TRANSFORM filter_files REPLACE "/.*" "" OUTPUT_VARIABLE families)
list(PREPEND families ${leading_families})
list(REMOVE_DUPLICATES families)

set(filter_list "")
foreach(family IN LISTS families)
  string(SUBSTRING ${family} 0 1 initial)
  string(SUBSTRING ${family} 1 -1 rest)
  string(TOUPPER ${initial} initial)
  string(REPLACE "_" " " title ${initial}${rest})
  foreach(file IN LISTS filter_files)
    if(file MATCHES "^${family}/(.*)[.]cpp$")
      string(APPEND filter_list "CVOCL_FILTER(\"${title}\", ${CMAKE_MATCH_1}_filter)\n")
    endif()
  endforeach()
endforeach()
file(CONFIGURE OUTPUT filter_list.inc CONTENT "${filter_list}")

set(filters_per_unit 24)
list(TRANSFORM filter_files PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
list(LENGTH filter_files count)
math(EXPR last "${count} - 1")
foreach(first RANGE 0 ${last} ${filters_per_unit})
  list(SUBLIST filter_files ${first} ${filters_per_unit} sources)
  cvocl_add_isolated_unit(cvocl_engine filters_${first}
    "namespace cvocl { Filter %_filter() { return %_cpp::%_filter(); } }" ${sources})
endforeach()
