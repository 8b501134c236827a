# cmake -DFOLDER=kernels -DOUTPUT=file.inc -P embed_kernels.cmake
# Writes a {"name", "text"} initialiser for each OpenCL file under FOLDER.
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*.cl)
set(entries "")
foreach(name IN LISTS names)
  file(READ ${FOLDER}/${name} text)
  string(APPEND entries "{\"${name}\", R\"opencl(${text})opencl\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${entries}")
