# SPDX-License-Identifier: Apache-2.0
if(KEELSON_GRPC)
  keelson_layer(rpc PCH meta PUBLIC keelson::base protobuf::libprotobuf
                PRIVATE PkgConfig::keelson_grpc NEEDS gRPC PkgConfig::keelson_grpc)
endif()

# Gives a layer that makes calls its messages.proto, which is generated apart from the public
# messages so that it is not installed.
function(keelson_add_rpc_messages target)
  if(NOT TARGET ${target})
    return()
  endif()
  set(output "${CMAKE_CURRENT_BINARY_DIR}/generated")
  _keelson_compile_protos(messages "${PROJECT_SOURCE_DIR}/lib" "${output}" messages.proto)
  set_source_files_properties(${messages} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  target_sources(${target} PRIVATE ${messages})
  target_include_directories(${target} SYSTEM PRIVATE "${output}")
endfunction()
