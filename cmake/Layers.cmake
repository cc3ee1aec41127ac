# SPDX-License-Identifier: Apache-2.0
#
# A layer is one name in four places: include/keelson/X, lib/X, test/X and the target keelson::X.
# layers.txt lists them in rows; a layer may use only those in the rows above its own.
include(CheckCXXCompilerFlag)
include("${CMAKE_CURRENT_LIST_DIR}/Batches.cmake")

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

# For code that a busy server seldom runs. It compiles a fifth to a third quicker than with -O2.
set(KEELSON_COLD_OPTIONS -O1)
# -O2 implies these where g++ has them, and its precompiled header is no use without them.
check_cxx_compiler_flag("-munroll-only-small-loops -mvzeroupper" KEELSON_HAS_O2_TUNING)
if(KEELSON_HAS_O2_TUNING)
  list(APPEND KEELSON_COLD_OPTIONS -munroll-only-small-loops -mvzeroupper)
endif()
list(TRANSFORM KEELSON_COLD_OPTIONS REPLACE ".+" "$<$<CONFIG:Release,RelWithDebInfo>:\\0>")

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

# Compiles the .proto files under include/keelson/<name> into that layer. Those that ask for
# CODE_SIZE count as cold.
function(_keelson_add_generated name)
  set(include "${PROJECT_SOURCE_DIR}/include")
  file(GLOB_RECURSE protos CONFIGURE_DEPENDS "${include}/keelson/${name}/*.proto")
  if(NOT protos)
    return()
  endif()
  set(all)
  set(hot)
  set(cold)
  foreach(proto IN LISTS protos)
    _keelson_compile_protos(generated "${include}" "${KEELSON_GENERATED}" "${proto}")
    list(APPEND all ${generated})
    list(FILTER generated INCLUDE REGEX "[.]cc$")
    file(STRINGS "${proto}" small REGEX "^option optimize_for = CODE_SIZE")
    if(small)
      list(APPEND cold ${generated})
    else()
      list(APPEND hot ${generated})
    endif()
  endforeach()
  add_custom_target(keelson_${name}_headers DEPENDS ${all})
  add_dependencies(keelson_${name} keelson_${name}_headers)
  keelson_batch_generated(hot "${KEELSON_GENERATED}" hot)
  keelson_batch_generated(cold "${KEELSON_GENERATED}" cold)
  target_sources(keelson_${name} PRIVATE ${hot} ${cold})
  set_source_files_properties(${hot} ${cold} PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS -w)
  set_property(SOURCE ${hot} APPEND PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
  set_property(SOURCE ${cold} APPEND PROPERTY COMPILE_OPTIONS ${KEELSON_COLD_OPTIONS})
endfunction()

# Compiles the sources of the current folder into the layer.
function(_keelson_add_sources name cold_folders)
  file(GLOB_RECURSE hot CONFIGURE_DEPENDS *.cc)
  set(cold)
  foreach(folder IN LISTS cold_folders)
    file(GLOB_RECURSE found "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cc")
    if(NOT found)
      message(FATAL_ERROR "lib/${name}/${folder} has no sources")
    endif()
    list(APPEND cold ${found})
  endforeach()
  list(TRANSFORM cold REPLACE "/[.]/" /)
  list(REMOVE_ITEM hot "" ${cold})
  keelson_batch_sources(hot "${PROJECT_SOURCE_DIR}/lib" hot)
  keelson_batch_sources(cold "${PROJECT_SOURCE_DIR}/lib" cold)
  target_sources(keelson_${name} PRIVATE ${hot} ${cold})
  # A batch is one object to the linker. In sections, it gives a program only what that reaches.
  set_property(SOURCE ${hot} ${cold} APPEND PROPERTY COMPILE_OPTIONS
               -ffunction-sections -fdata-sections ${KEELSON_LIBRARY_OPTIONS})
  set_property(SOURCE ${cold} APPEND PROPERTY COMPILE_OPTIONS ${KEELSON_COLD_OPTIONS})
endfunction()

# keelson_layer(<name> [PCH meta|api] [COLD <folder>...] [PUBLIC <library>...] [PRIVATE <library>...]
#               [NEEDS <words> <target>]...)
#
# Makes keelson::<name> of every source under lib/<name> and every .proto under
# include/keelson/<name>. The COLD folders, or with "." all of them, are optimised less. Without the
# target that it NEEDS, there is no such layer, and a message says in <words> what is missing.
function(keelson_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" PCH "COLD;PUBLIC;PRIVATE;NEEDS")
  while(arg_NEEDS)
    list(POP_FRONT arg_NEEDS words needed)
    if(NOT TARGET ${needed})
      message(NOTICE "keelson: ${words} was not found, so there is no keelson::${name}")
      return()
    endif()
  endwhile()
  set(target keelson_${name})
  add_library(${target} STATIC)
  add_library(keelson::${name} ALIAS ${target})
  _keelson_add_sources(${name} "${arg_COLD}")
  _keelson_add_generated(${name})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  # In someone else's project, a layer is compiled only if something links it.
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT KEELSON_INSTALL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target}
    PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>"
    PRIVATE "${PROJECT_SOURCE_DIR}/lib")
  target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${KEELSON_GENERATED}>")
  target_link_libraries(${target} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(arg_PCH)
    list(PREPEND arg_PCH PCH)
  endif()
  keelson_configure(${target} ${arg_PCH})
  set_property(GLOBAL APPEND PROPERTY KEELSON_TARGETS ${target})
endfunction()

macro(keelson_add_layers)
  file(MAKE_DIRECTORY "${KEELSON_GENERATED}")
  keelson_add_pch(meta keelson_meta_headers)
  keelson_add_pch(api keelson_meta_headers keelson_api_headers)
  foreach(pch meta api)
    target_compile_options(keelson_pch_${pch} PRIVATE ${KEELSON_LIBRARY_OPTIONS})
  endforeach()
  foreach(layer IN LISTS KEELSON_LAYERS)
    add_subdirectory(lib/${layer})
  endforeach()
endmacro()
