# SPDX-License-Identifier: Apache-2.0
foreach(example apiserver convert custom-apiserver node proxy)
  if(TARGET keelson-${example})
    add_test(NAME command-line-${example}
             COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/command-line-test"
                     $<TARGET_FILE:keelson-${example}>
                     "${PROJECT_SOURCE_DIR}/examples/${example}/main.cc")
  endif()
endforeach()

if(TARGET keelson-parts)
  add_test(NAME parts COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/parts-test" $<TARGET_FILE:keelson-parts>)
endif()
