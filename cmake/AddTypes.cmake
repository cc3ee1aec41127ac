# SPDX-License-Identifier: Apache-2.0

# keelson_add_types(<target> <file.proto>... [ROOT <directory>]
#                   [CRD <file.yaml> [ANNOTATIONS <key>=<value>...]
#                    [CONVERSION_SERVICE <namespace>/<name>[:<port>] | CONVERSION_URL <url>]
#                    [CONVERSION_PATH <path>] [CA_BUNDLE <file.pem>]])
#
# Makes the static library <target> of the messages in the given files, which may import keelson's
# own ("keelson/meta/options.proto"). "ROOT/a/b.proto" is included as "a/b.pb.h"; ROOT defaults to
# the current source directory. The messages then work with every codec, patch type and schema.
# The build fails, and names the field, where one would lose data or its options would not hold.
# The comments on messages and fields become their descriptions, in OpenAPI and in a generated CRD.
#
# With CRD, building <target> also writes the definitions of all its kinds to that file, which is
# relative to the current binary directory. The keywords after it are keelson::CrdOptions.
function(keelson_add_types target)
  set(of_crd CONVERSION_SERVICE CONVERSION_URL CONVERSION_PATH CA_BUNDLE)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ROOT;CRD;${of_crd}" ANNOTATIONS)
  if(arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "keelson_add_types: ${arg_KEYWORDS_MISSING_VALUES} needs a value")
  endif()
  if(arg_CA_BUNDLE)
    cmake_path(ABSOLUTE_PATH arg_CA_BUNDLE NORMALIZE)
  endif()
  set(flags)
  foreach(keyword IN LISTS of_crd ITEMS ANNOTATIONS)
    string(REPLACE _ - flag "${keyword}")
    string(TOLOWER "${flag}" flag)
    list(TRANSFORM arg_${keyword} PREPEND "--${flag}=" OUTPUT_VARIABLE given)
    list(APPEND flags ${given})
  endforeach()
  if(arg_CRD)
    cmake_path(ABSOLUTE_PATH arg_CRD BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" NORMALIZE)
    cmake_path(GET arg_CRD PARENT_PATH folder)
    file(MAKE_DIRECTORY "${folder}")
    list(APPEND flags "--crd=${arg_CRD}")
  elseif(flags)
    message(FATAL_ERROR "keelson_add_types: ${flags} needs the keyword CRD")
  endif()
  if(NOT arg_ROOT)
    set(arg_ROOT "${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${target}.generated")
  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    if(arg_CRD)
      message(WARNING "keelson cannot write ${arg_CRD} without a CMAKE_CROSSCOMPILING_EMULATOR")
    endif()
    message(STATUS "keelson cannot read types in this build: they get no descriptions, "
                   "and the program checks them as it runs")
    _keelson_compile_protos(sources "${arg_ROOT}" "${output}" ${arg_UNPARSED_ARGUMENTS})
  else()
    _keelson_compile_checked_protos(sources "${arg_ROOT}" "${output}" ${arg_UNPARSED_ARGUMENTS}
                                    FLAGS ${flags} WRITES ${arg_CRD} READS ${arg_CA_BUNDLE})
  endif()
  _keelson_protos_match(has_versions "versions[ \t]*:|[)][.]versions" ${arg_UNPARSED_ARGUMENTS})
  if(has_versions)
    _keelson_link_together("${output}" ${sources})
  endif()
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC "${output}")
  target_link_libraries(${target} PUBLIC keelson::runtime)
endfunction()

# Sets <result> to whether a line in any of the files matches. An edit to one runs CMake again.
# Those that the build generates are passed over.
function(_keelson_protos_match result regex)
  set(${result} FALSE PARENT_SCOPE)
  foreach(proto IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH proto NORMALIZE)
    get_source_file_property(is_generated "${proto}" GENERATED)
    if(is_generated OR NOT EXISTS "${proto}")
      continue()
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${proto}")
    file(STRINGS "${proto}" lines REGEX "${regex}")
    if(lines)
      set(${result} TRUE PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# A linker takes from a static library only what something refers to, and a kind names its versions
# in a string. So each of the sources is made to refer to the next, in a ring.
function(_keelson_link_together output)
  set(sources ${ARGN})
  list(FILTER sources INCLUDE REGEX "[.]cc$")
  list(LENGTH sources count)
  cmake_path(GET output FILENAME name)
  string(MAKE_C_IDENTIFIER "keelson_link_${name}" link)
  set(own 0)
  foreach(source IN LISTS sources)
    math(EXPR next "(${own} + 1) % ${count}")
    file(CONFIGURE OUTPUT "${output}/link_${own}.h" CONTENT
         "extern const void* ${link}_${next};\nconst void* ${link}_${own} = &${link}_${next};\n")
    set_property(SOURCE "${source}" APPEND PROPERTY COMPILE_OPTIONS -include "${output}/link_${own}.h")
    math(EXPR own "${own} + 1")
  endforeach()
endfunction()

# As _keelson_compile_protos, but keelson-check-types comes between protoc's reading of the files and
# its writing of code: it checks the messages, and moves their comments to where the code keeps them.
# It is given FLAGS, with which it READS and WRITES further files.
function(_keelson_compile_checked_protos result root output)
  cmake_parse_arguments(PARSE_ARGV 3 own "" "" "FLAGS;READS;WRITES")
  # Only those who write rules pay for compiling CEL.
  set(checker keelson::check_types)
  _keelson_protos_match(has_rules "rules[ \t]*[:{]|[)][.](item_)?rules" ${own_UNPARSED_ARGUMENTS})
  if(has_rules)
    set(checker keelson::check_rules)
  endif()
  get_property(keelson_protos GLOBAL PROPERTY KEELSON_PROTO_DIRECTORY)
  cmake_path(ABSOLUTE_PATH root NORMALIZE)
  file(MAKE_DIRECTORY "${output}")
  set(protos)
  set(names)
  set(generated ${own_WRITES})
  foreach(proto IN LISTS own_UNPARSED_ARGUMENTS)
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
    COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} "$<TARGET_FILE:${checker}>"
            "${output}/descriptors" ${names} ${own_FLAGS}
    COMMAND "${KEELSON_PROTOC}" --descriptor_set_in=descriptors --cpp_out=. ${names}
    WORKING_DIRECTORY "${output}"
    DEPENDS ${protos} ${own_READS} ${checker}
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
      DEPENDS "${proto}" "${keelson_protos}/keelson/meta/options.proto"
      COMMENT "Generating ${stem}.pb.h"
      VERBATIM)
    set_source_files_properties("${output}/${stem}.pb.cc" PROPERTIES COMPILE_OPTIONS -w)
    list(APPEND generated "${output}/${stem}.pb.h" "${output}/${stem}.pb.cc")
  endforeach()
  set(${result} ${generated} PARENT_SCOPE)
endfunction()
