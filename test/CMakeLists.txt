# SPDX-License-Identifier: Apache-2.0
find_package(Catch2 REQUIRED)

# Assertions take long to optimise and gain nothing by it. The libraries under test keep their flags.
add_compile_options(-O0)

keelson_add_pch(meta_test keelson_meta_headers)
keelson_add_pch(api_test keelson_meta_headers keelson_api_headers)

add_library(keelson_test_main OBJECT support/main.cc)
target_link_libraries(keelson_test_main PUBLIC Catch2::Catch2)

add_library(keelson_test_rest_client STATIC support/rest_client.cc)
target_include_directories(keelson_test_rest_client PRIVATE .)
target_link_libraries(keelson_test_rest_client PUBLIC keelson::http keelson::meta)
keelson_configure(keelson_test_rest_client PCH meta_test)

add_custom_target(threaded_tests)

# keelson_test(<layer> [ONE_THREAD] [TOPIC <folder>] [PCH meta|api] [LINK <library>...]
#              [LAUNCHER <word>...])
#
# Makes the program <layer>_test of every source in the current directory, or
# <layer>_<folder>_test of those in that folder. Unless it has ONE_THREAD, CI runs it under TSan too.
function(keelson_test layer)
  cmake_parse_arguments(PARSE_ARGV 1 arg ONE_THREAD "PCH;TOPIC" "LINK;LAUNCHER")
  if(NOT arg_PCH)
    set(arg_PCH meta)
  endif()
  set(name ${layer})
  set(pattern *.cc)
  if(arg_TOPIC)
    set(name ${layer}_${arg_TOPIC})
    set(pattern ${arg_TOPIC}/*.cc)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  keelson_batch_sources(sources "${PROJECT_SOURCE_DIR}/test" ${name})
  add_executable(${name}_test ${sources})
  target_include_directories(${name}_test PRIVATE "${PROJECT_SOURCE_DIR}/test")
  target_link_libraries(${name}_test PRIVATE keelson_test_main keelson::${layer} keelson::meta
                        ${arg_LINK})
  set_target_properties(${name}_test PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
  keelson_configure(${name}_test PCH ${arg_PCH}_test)
  add_test(NAME ${name} COMMAND ${arg_LAUNCHER} $<TARGET_FILE:${name}_test>)
  if(NOT arg_ONE_THREAD)
    add_dependencies(threaded_tests ${name}_test)
    set_tests_properties(${name} PROPERTIES LABELS threaded)
  endif()
endfunction()

# keelson_server_scripts(<suite> <script>...)
#
# Makes the test <suite>_<script> of each <script>.py in the current directory. It is given the
# example server, and may import what is in test/cluster.
function(keelson_server_scripts suite)
  foreach(script IN LISTS ARGN)
    add_test(NAME ${suite}_${script}
             COMMAND python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/${script}.py"
                     "$<TARGET_FILE:keelson-apiserver>")
    set_tests_properties(${suite}_${script} PROPERTIES
                         ENVIRONMENT "PYTHONPATH=${PROJECT_SOURCE_DIR}/test/cluster")
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH directory)
  add_subdirectory("${directory}")
endforeach()
