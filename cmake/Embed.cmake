# Run as a script: writes OUTPUT, the C++ initialisers {name, text} of the files in INPUTS.
set(source "")
foreach(input ${INPUTS})
  cmake_path(GET input FILENAME name)
  file(READ ${input} text)
  string(APPEND source "{\"${name}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE ${OUTPUT} "${source}")
