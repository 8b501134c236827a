# cvocl_embed(OUTPUT FOLDER PATTERN) adds a rule that writes to OUTPUT a {"name", "text"} initialiser for each
# file under FOLDER that matches PATTERN. The rule runs this same file as a script.
if(CMAKE_SCRIPT_MODE_FILE)
  file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/${PATTERN})
  set(entries "")
  foreach(name IN LISTS names)
    file(READ ${FOLDER}/${name} text)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(WRITE ${OUTPUT} "${entries}")
endif()

function(cvocl_embed output folder pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${folder}/${pattern})
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DPATTERN=${pattern} -DOUTPUT=${output} -P ${script}
    DEPENDS ${files} ${script}
    VERBATIM)
endfunction()
