# SPDX-License-Identifier: Apache-2.0
#
# One program holds every target. Without KEELSON_FUZZ it can only replay inputs.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
keelson_batch_sources(sources "${PROJECT_SOURCE_DIR}/test" fuzz)
add_executable(keelson-fuzz ${sources})
target_include_directories(keelson-fuzz PRIVATE .. "${PROJECT_SOURCE_DIR}/lib")
target_link_libraries(keelson-fuzz PRIVATE keelson::legacy keelson::apiserver keelson::registry
                      keelson::tokens keelson::cel)
set_target_properties(keelson-fuzz PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
keelson_configure(keelson-fuzz PCH meta_test)
add_test(NAME fuzz_seeds COMMAND keelson-fuzz replay)

if(KEELSON_FUZZ)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}"
                          -print-file-name=libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a
                  OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
  target_link_libraries(keelson-fuzz PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,${libfuzzer}>")
endif()
