# SPDX-License-Identifier: Apache-2.0
#
# A layer is one name in four places: include/keelson/X, lib/X, test/X and the target keelson::X.
# layers.txt lists them in rows; a layer may use only those in the rows above its own.
set(KEELSON_GENERATED "${PROJECT_BINARY_DIR}/generated")
set_property(GLOBAL PROPERTY KEELSON_PROTO_DIRECTORY "${PROJECT_SOURCE_DIR}/include")

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/layers.txt)
file(READ "${CMAKE_CURRENT_LIST_DIR}/layers.txt" KEELSON_LAYERS)
string(REGEX MATCHALL "[a-z_]+" KEELSON_LAYERS "${KEELSON_LAYERS}")

# For the libraries' own sources only: protoc's output takes long to optimise, and its coverage
# would only distract the fuzzer.
set(KEELSON_LIBRARY_OPTIONS "")
if(KEELSON_FUZZ)
  set(KEELSON_LIBRARY_OPTIONS -O1 -fsanitize=fuzzer-no-link -D_GLIBCXX_ASSERTIONS)
endif()

# Gives one of the project's own targets its warnings and, with PCH, a shared precompiled header.
function(keelson_configure target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PCH "")
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                         $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>
                         $<$<BOOL:${KEELSON_WERROR}>:-Werror>)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/cmake")
  # Lets the compiler start before the libraries that a target links are done.
  set_target_properties(${target} PROPERTIES OPTIMIZE_DEPENDENCIES ON)
  if(arg_PCH)
    target_precompile_headers(${target} REUSE_FROM keelson_pch_${arg_PCH})
    # An example that shares the libraries' header must be compiled as they are.
    if(NOT arg_PCH MATCHES "_test$" AND NOT target MATCHES "^keelson_")
      target_compile_options(${target} PRIVATE ${KEELSON_LIBRARY_OPTIONS})
    endif()
  endif()
endfunction()

# Precompiles cmake/pch/<name>.h, once the generated headers of the given targets exist.
function(keelson_add_pch name)
  add_library(keelson_pch_${name} OBJECT EXCLUDE_FROM_ALL "${PROJECT_SOURCE_DIR}/cmake/pch/empty.cc")
  target_include_directories(keelson_pch_${name} SYSTEM PRIVATE "${KEELSON_GENERATED}")
  target_link_libraries(keelson_pch_${name} PRIVATE protobuf::libprotobuf Threads::Threads)
  # Named without the checkout's path, so that ccache can share it between checkouts.
  target_precompile_headers(keelson_pch_${name} PRIVATE <pch/${name}.h>)
  keelson_configure(keelson_pch_${name})
  if(ARGN)
    add_dependencies(keelson_pch_${name} ${ARGN})
  endif()
endfunction()

# Replaces the list of sources in <variable> with files that each include up to 16 from one
# directory, which then share their template instantiations. CMake's own unity files hold the
# checkout's path, and so would keep ccache from sharing results between checkouts.
function(keelson_batch_sources variable root)
  if(NOT KEELSON_UNITY)
    return()
  endif()
  set(batches)
  foreach(source IN LISTS ${variable})
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${root}")
    cmake_path(GET source PARENT_PATH directory)
    string(MAKE_C_IDENTIFIER "${directory}" directory)
    list(APPEND seen_${directory} x)
    list(LENGTH seen_${directory} count)
    math(EXPR number "(${count} - 1) / 16")
    list(APPEND batches ${directory}_${number})
    string(APPEND text_${directory}_${number} "#include \"${source}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES batches)
  foreach(batch IN LISTS batches)
    file(CONFIGURE OUTPUT ${batch}.batch.cc CONTENT "${text_${batch}}" @ONLY)
  endforeach()
  list(TRANSFORM batches REPLACE ".+" "${CMAKE_CURRENT_BINARY_DIR}/\\0.batch.cc")
  set(${variable} ${batches} PARENT_SCOPE)
endfunction()

# keelson_layer(<name> [PCH base|meta|api] [PUBLIC <library>...] [PRIVATE <library>...])
#
# Makes keelson::<name> of every source under lib/<name> and every .proto under
# include/keelson/<name>.
function(keelson_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PCH "PUBLIC;PRIVATE")
  set(target keelson_${name})
  set(include "${PROJECT_SOURCE_DIR}/include")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  keelson_batch_sources(sources "${PROJECT_SOURCE_DIR}/lib")
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS ${KEELSON_LIBRARY_OPTIONS})
  file(GLOB_RECURSE protos CONFIGURE_DEPENDS "${include}/keelson/${name}/*.proto")
  _keelson_compile_protos(generated "${include}" "${KEELSON_GENERATED}" ${protos})
  add_library(${target} STATIC ${sources} ${generated})
  add_library(keelson::${name} ALIAS ${target})
  if(protos)
    add_custom_target(${target}_headers DEPENDS ${generated})
    add_dependencies(${target} ${target}_headers)
    set_source_files_properties(${generated} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  endif()
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC "$<BUILD_INTERFACE:${include}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
    PRIVATE "${PROJECT_SOURCE_DIR}/lib")
  target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${KEELSON_GENERATED}>")
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  keelson_configure(${target} PCH ${arg_PCH})
  set_property(GLOBAL APPEND PROPERTY KEELSON_TARGETS ${target})
endfunction()

macro(keelson_add_layers)
  file(MAKE_DIRECTORY "${KEELSON_GENERATED}")
  keelson_add_pch(base)
  keelson_add_pch(meta keelson_meta_headers)
  keelson_add_pch(api keelson_meta_headers keelson_api_headers)
  foreach(pch base meta api)
    target_compile_options(keelson_pch_${pch} PRIVATE ${KEELSON_LIBRARY_OPTIONS})
  endforeach()
  file(GLOB present CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/lib/*/CMakeLists.txt")
  foreach(layer IN LISTS KEELSON_LAYERS)
    if("${PROJECT_SOURCE_DIR}/lib/${layer}/CMakeLists.txt" IN_LIST present)
      add_subdirectory(lib/${layer})
    endif()
  endforeach()
endmacro()
