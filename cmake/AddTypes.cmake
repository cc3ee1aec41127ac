# SPDX-License-Identifier: Apache-2.0

# keelson_add_types(<target> <file.proto>... [ROOT <directory>])
#
# Makes the static library <target> of the messages in the given files, which may import keelson's
# own ("keelson/meta/options.proto"). "ROOT/a/b.proto" is included as "a/b.pb.h"; ROOT defaults to
# the current source directory. The messages then work with every codec, patch type and schema.
function(keelson_add_types target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" ROOT "")
  if(NOT arg_ROOT)
    set(arg_ROOT "${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${target}.generated")
  _keelson_compile_protos(sources "${arg_ROOT}" "${output}" ${arg_UNPARSED_ARGUMENTS})
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC "${output}")
  target_link_libraries(${target} PUBLIC keelson::runtime)
endfunction()

# Adds the rules that run protoc on each file, and sets <result> to the generated files.
function(_keelson_compile_protos result root output)
  get_property(keelson_protos GLOBAL PROPERTY KEELSON_PROTO_DIRECTORY)
  find_program(KEELSON_PROTOC protoc REQUIRED)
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
