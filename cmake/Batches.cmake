# SPDX-License-Identifier: Apache-2.0
#
# Most of a compiler's time goes to library headers and their templates, so it is given many sources
# at once. CMake's own unity files hold the checkout's path, and so would keep ccache from sharing
# results between checkouts.

# Replaces the sources in <variable> with one file that includes them by their paths from <root>.
function(keelson_batch_sources variable root name)
  if(NOT KEELSON_UNITY OR NOT ${variable})
    return()
  endif()
  set(text "")
  foreach(source IN LISTS ${variable})
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${root}")
    string(APPEND text "#include \"${source}\"\n")
  endforeach()
  set(batch "${CMAKE_CURRENT_BINARY_DIR}/${name}.batch.cc")
  file(CONFIGURE OUTPUT "${batch}" CONTENT "${text}" @ONLY)
  set(${variable} "${batch}" PARENT_SCOPE)
endfunction()

# Likewise for protoc's sources, each of which has a few tables of the same names.
function(keelson_batch_generated variable root name)
  if(NOT KEELSON_UNITY OR NOT ${variable})
    return()
  endif()
  set(headers "")
  set(text "")
  foreach(source IN LISTS ${variable})
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${root}")
    cmake_path(REPLACE_EXTENSION source LAST_ONLY .h OUTPUT_VARIABLE header)
    string(APPEND headers "#include \"${header}\"\n")
    string(MAKE_C_IDENTIFIER "${source}" suffix)
    foreach(table schemas file_default_instances file_message_globals file_reflection_data
                  _static_init2_)
      string(APPEND text "#undef ${table}\n#define ${table} ${table}_${suffix}\n")
    endforeach()
    string(APPEND text "#include \"${source}\"\n")
  endforeach()
  set(batch "${CMAKE_CURRENT_BINARY_DIR}/${name}.protos.cc")
  file(CONFIGURE OUTPUT "${batch}" CONTENT "${headers}${text}" @ONLY)
  set(${variable} "${batch}" PARENT_SCOPE)
endfunction()
