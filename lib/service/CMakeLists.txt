# SPDX-License-Identifier: Apache-2.0
keelson_layer(service PCH api PUBLIC keelson::api PRIVATE OpenSSL::Crypto)
# g++ 16 takes the move of a new Abseil's empty set for a read of what is not set.
target_compile_options(keelson_service PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
