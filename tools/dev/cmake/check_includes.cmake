# Fails if a file under FOLDER includes a project header from outside the ALLOWED folders, or if
# it comes after the description and includes what it would take to look into keys.
file(GLOB_RECURSE sources ${FOLDER}/*.cpp ${FOLDER}/*.hpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
foreach(source ${sources})
  file(STRINGS ${source} includes REGEX "^#include \"")
  list(FILTER includes EXCLUDE REGEX "^#include \"(${ALLOWED})/")
  if(includes)
    message(FATAL_ERROR "${source} includes from a component that it does not use: ${includes}")
  endif()
  # A shard stores the point of a grid as it is.
  if(source MATCHES "/(tools/studies/[a-z]+|scenarios/compile)/[a-z_]+\\.[ch]pp$"
     AND NOT source MATCHES "/shard_file\\.cpp$")
    file(STRINGS ${source} includes REGEX "^#include .(nlohmann/|scenarios/formats/document)")
    if(includes)
      message(FATAL_ERROR "${source} may use only types, but has ${includes}")
    endif()
  endif()
endforeach()
file(TOUCH ${STAMP})
