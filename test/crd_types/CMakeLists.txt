# SPDX-License-Identifier: Apache-2.0
keelson_add_crd_types(awkward_types install.yaml more)
keelson_add_crd_types(chosen_types install.yaml more KINDS Gadget VERSIONS v1beta1 SPEED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
keelson_batch_sources(sources "${PROJECT_SOURCE_DIR}/test" crd_types)
add_executable(crd_types_test ${sources})
target_include_directories(crd_types_test PRIVATE "${PROJECT_SOURCE_DIR}/test")
target_link_libraries(crd_types_test PRIVATE keelson_test_main awkward_types keelson::testing)
add_dependencies(crd_types_test chosen_types)
set_target_properties(crd_types_test PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
keelson_configure(crd_types_test PCH api_test)

add_test(NAME crd_types COMMAND crd_types_test "~[real-files]")
add_test(NAME crd_types_real_files COMMAND crd_types_test "[real-files]")
set(paths "KEELSON_SOURCE=${PROJECT_SOURCE_DIR}" "KEELSON_PROTOC=${KEELSON_PROTOC}"
          "KEELSON_CRD_TYPES=$<TARGET_FILE:keelson::crd_types>")
set_tests_properties(crd_types crd_types_real_files PROPERTIES ENVIRONMENT "${paths}")
