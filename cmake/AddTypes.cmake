# SPDX-License-Identifier: Apache-2.0

# keelson_add_types(<target> <file.proto>... [ROOT <directory>])
#
# Makes the static library <target> of the messages in the given files, which may import keelson's
# own ("keelson/meta/options.proto"). "ROOT/a/b.proto" is included as "a/b.pb.h"; ROOT defaults to
# the current source directory. The messages then work with every codec, patch type and schema.
# The build fails, and names the field, where one would lose data or its options would not hold.
# The comments on messages and fields become their descriptions, in OpenAPI and in a generated CRD.
function(keelson_add_types target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" ROOT "")
  if(NOT arg_ROOT)
    set(arg_ROOT "${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${target}.generated")
  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(STATUS "keelson cannot read types in this build: they get no descriptions, "
                   "and the program checks them as it runs")
    _keelson_compile_protos(sources "${arg_ROOT}" "${output}" ${arg_UNPARSED_ARGUMENTS})
  else()
    _keelson_compile_checked_protos(sources "${arg_ROOT}" "${output}" ${arg_UNPARSED_ARGUMENTS})
  endif()
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC "${output}")
  target_link_libraries(${target} PUBLIC keelson::runtime)
endfunction()

# As _keelson_compile_protos, but keelson-check-types comes between protoc's reading of the files and
# its writing of code: it checks the messages, and moves their comments to where the code keeps them.
function(_keelson_compile_checked_protos result root output)
  get_property(keelson_protos GLOBAL PROPERTY KEELSON_PROTO_DIRECTORY)
  cmake_path(ABSOLUTE_PATH root NORMALIZE)
  file(MAKE_DIRECTORY "${output}")
  set(protos)
  set(names)
  set(generated)
  foreach(proto IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH proto NORMALIZE)
    cmake_path(RELATIVE_PATH proto BASE_DIRECTORY "${root}" OUTPUT_VARIABLE name)
    cmake_path(REMOVE_EXTENSION name LAST_ONLY OUTPUT_VARIABLE stem)
    list(APPEND protos "${proto}")
    list(APPEND names "${name}")
    list(APPEND generated "${output}/${stem}.pb.h" "${output}/${stem}.pb.cc")
    set_source_files_properties("${output}/${stem}.pb.cc" PROPERTIES COMPILE_OPTIONS -w)
  endforeach()
  add_custom_command(
    OUTPUT ${generated}
    COMMAND "${KEELSON_PROTOC}" -I "${root}" -I "${keelson_protos}" --include_imports
            --include_source_info "--descriptor_set_out=${output}/descriptors" ${protos}
    COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} "$<TARGET_FILE:keelson::check_types>"
            "${output}/descriptors" ${names}
    COMMAND "${KEELSON_PROTOC}" --descriptor_set_in=descriptors --cpp_out=. ${names}
    WORKING_DIRECTORY "${output}"
    DEPENDS ${protos} keelson::check_types
    COMMENT "Checking and generating types"
    VERBATIM)
  set(${result} ${generated} PARENT_SCOPE)
endfunction()

# Adds the rules that run protoc on each file, and sets <result> to the generated files.
function(_keelson_compile_protos result root output)
  get_property(keelson_protos GLOBAL PROPERTY KEELSON_PROTO_DIRECTORY)
  cmake_path(ABSOLUTE_PATH root NORMALIZE)
  file(MAKE_DIRECTORY "${output}")
  set(generated)
  foreach(proto IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH proto NORMALIZE)
    cmake_path(RELATIVE_PATH proto BASE_DIRECTORY "${root}" OUTPUT_VARIABLE stem)
    cmake_path(REMOVE_EXTENSION stem LAST_ONLY)
    add_custom_command(
      OUTPUT "${output}/${stem}.pb.h" "${output}/${stem}.pb.cc"
      COMMAND "${KEELSON_PROTOC}" -I "${root}" -I "${keelson_protos}" "--cpp_out=${output}"
              "${proto}"
      DEPENDS "${proto}"
      COMMENT "Generating ${stem}.pb.h"
      VERBATIM)
    set_source_files_properties("${output}/${stem}.pb.cc" PROPERTIES COMPILE_OPTIONS -w)
    list(APPEND generated "${output}/${stem}.pb.h" "${output}/${stem}.pb.cc")
  endforeach()
  set(${result} ${generated} PARENT_SCOPE)
endfunction()
