# SPDX-License-Identifier: Apache-2.0
#
# Makes the program keelson-<name>-bench of each <name>_bench.cc.

# Unlike a test, a benchmark keeps the optimisation that the build asks for.
get_directory_property(options COMPILE_OPTIONS)
list(REMOVE_ITEM options -O0)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")

file(GLOB sources CONFIGURE_DEPENDS *_bench.cc)
if(NOT TARGET widget_controller)
  list(FILTER sources EXCLUDE REGEX simulation_bench)
endif()
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  string(REPLACE _ - program keelson-${name})
  add_executable(${program} "${source}")
  if(TARGET keelson::testing)
    target_link_libraries(${program} PRIVATE keelson::testing)
  endif()
  target_link_libraries(${program} PRIVATE keelson::controlplane keelson::controller)
  set_target_properties(${program} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
  keelson_configure(${program} PCH api)
endforeach()

target_link_libraries(keelson-proxy-bench PRIVATE keelson::proxy)
target_include_directories(keelson-proxy-bench PRIVATE .. "${PROJECT_SOURCE_DIR}/lib")

if(TARGET keelson-simulation-bench)
  target_link_libraries(keelson-simulation-bench PRIVATE widget_controller)
  target_include_directories(keelson-simulation-bench PRIVATE
                             "${PROJECT_SOURCE_DIR}/examples/widget-controller")
endif()

find_package(benchmark REQUIRED)
target_link_libraries(keelson-parts-bench PRIVATE benchmark::benchmark)
