# SPDX-License-Identifier: Apache-2.0
keelson_test(base)
# Files, random names and Wakeup are private, and other layers rely on their promises.
target_include_directories(base_test PRIVATE "${PROJECT_SOURCE_DIR}/lib")
