# SPDX-License-Identifier: Apache-2.0
keelson_add_types(runtime_test_types kettle.proto lamp.proto parcel.proto widget.proto ROOT ..)
_keelson_compile_protos(unchecked .. "${CMAKE_CURRENT_BINARY_DIR}/runtime_test_types.generated"
                        unchecked.proto)
target_sources(runtime_test_types PRIVATE ${unchecked})
keelson_test(runtime LINK runtime_test_types)

add_test(NAME check-types
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-types-test" $<TARGET_FILE:keelson::check_rules>
                 "${KEELSON_PROTOC}")
