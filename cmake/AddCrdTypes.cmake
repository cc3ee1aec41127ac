# SPDX-License-Identifier: Apache-2.0

# keelson_add_crd_types(<target> <file or folder>... [KINDS <kind>...] [VERSIONS <version>...]
#                       [SPEED])
#
# Makes the static library <target>, with a message for each served version of each CRD in the given
# manifests, or in a folder's own .yaml, .yml and .json files. "<target>.h" declares them: the
# Certificate of cert-manager.io/v1 is cert_manager_io::v1::Certificate.
#
# KINDS ("Cluster", or "Cluster.postgresql.cnpg.io") and VERSIONS leave out all others. With SPEED,
# the messages are quicker to copy, read and write, and slower to compile.
#
# The build fails, and names the file, the CRD and the path, where a CRD cannot be typed. A cross
# build with no emulator needs KEELSON_CRD_TYPES_PROGRAM, a keelson-crd-types that the host can run.
function(keelson_add_crd_types target)
  cmake_parse_arguments(PARSE_ARGV 1 arg SPEED "" "KINDS;VERSIONS")
  if(arg_KEYWORDS_MISSING_VALUES OR NOT arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "keelson_add_crd_types(${target}) needs a manifest, and a name after each "
                        "of KINDS and VERSIONS that is given")
  endif()
  if(KEELSON_CRD_TYPES_PROGRAM)
    set(program "${KEELSON_CRD_TYPES_PROGRAM}")
    set(command "${program}")
  elseif(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(FATAL_ERROR "keelson_add_crd_types(${target}) cannot run its generator in this cross "
                        "build: set KEELSON_CRD_TYPES_PROGRAM to the host's keelson-crd-types")
  else()
    set(program keelson::crd_types)
    set(command ${CMAKE_CROSSCOMPILING_EMULATOR} "$<TARGET_FILE:keelson::crd_types>")
  endif()
  list(TRANSFORM arg_KINDS PREPEND --kind=)
  list(TRANSFORM arg_VERSIONS PREPEND --version=)
  if(arg_SPEED)
    list(APPEND command --speed)
  endif()

  _keelson_manifest_files(files ${arg_UNPARSED_ARGUMENTS})
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${target}.generated")
  add_custom_command(
    OUTPUT "${output}/${target}.crds.proto" "${output}/${target}.h"
    COMMAND ${command} ${arg_KINDS} ${arg_VERSIONS} "${output}" ${target} ${files}
    DEPENDS ${files} ${program}
    COMMENT "Reading the CRDs of ${target}"
    VERBATIM)
  keelson_add_types(${target} "${output}/${target}.crds.proto" ROOT "${output}")
  target_sources(${target} PRIVATE "${output}/${target}.h")
endfunction()

# Sets <result> to the absolute paths of the given files, and of the manifests in the given folders.
function(_keelson_manifest_files result)
  set(files)
  foreach(path IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH path NORMALIZE)
    if(NOT IS_DIRECTORY "${path}")
      list(APPEND files "${path}")
      continue()
    endif()
    string(REGEX REPLACE "/$" "" folder "${path}")
    string(REGEX REPLACE "([[*?])" "[\\1]" folder "${folder}")
    file(GLOB found LIST_DIRECTORIES false CONFIGURE_DEPENDS
         "${folder}/*.yaml" "${folder}/*.yml" "${folder}/*.json")
    if(NOT found)
      message(FATAL_ERROR "${path} holds no .yaml, .yml or .json file")
    endif()
    list(APPEND files ${found})
  endforeach()
  list(REMOVE_DUPLICATES files)
  set(${result} ${files} PARENT_SCOPE)
endfunction()
