# SPDX-License-Identifier: Apache-2.0
if(NOT TARGET keelson::testing)
  return()
endif()

keelson_add_types(gallery_types app.proto)

# One thread runs at a time, and the scheduler is under TSan in testing_simulation.
keelson_test(testing ONE_THREAD TOPIC gallery PCH api LINK gallery_types)
