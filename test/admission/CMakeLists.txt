# SPDX-License-Identifier: Apache-2.0
#
# Each folder is a topic, and a program of its own: admission_quota_test, say.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.cc)
list(TRANSFORM sources REPLACE "/.*" "" OUTPUT_VARIABLE topics)
list(REMOVE_DUPLICATES topics)
list(REMOVE_ITEM topics alone)
keelson_test(admission TOPIC alone PCH api LINK keelson_test_rest_client)
foreach(topic IN LISTS topics)
  keelson_test(admission TOPIC ${topic} PCH api LINK keelson::testing keelson_test_rest_client)
endforeach()
