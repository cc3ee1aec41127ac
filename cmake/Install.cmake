# SPDX-License-Identifier: Apache-2.0
include(CMakePackageConfigHelpers)
set(package "${CMAKE_INSTALL_LIBDIR}/cmake/keelson")

get_property(targets GLOBAL PROPERTY KEELSON_TARGETS)
install(TARGETS ${targets} EXPORT keelson)
install(TARGETS keelson_check_types keelson_crd_types EXPORT keelson
        DESTINATION "${CMAKE_INSTALL_LIBEXECDIR}/keelson")
install(EXPORT keelson NAMESPACE keelson:: FILE keelson-targets.cmake DESTINATION "${package}")

install(DIRECTORY include/keelson TYPE INCLUDE)
install(DIRECTORY "${KEELSON_GENERATED}/keelson" TYPE INCLUDE FILES_MATCHING PATTERN *.pb.h)
install(FILES LICENSE TYPE DOC)

configure_package_config_file(cmake/keelson-config.cmake.in keelson-config.cmake
  INSTALL_DESTINATION "${package}" PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(keelson-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/keelson-config.cmake"
              "${PROJECT_BINARY_DIR}/keelson-config-version.cmake"
              cmake/AddCrdTypes.cmake cmake/AddTypes.cmake cmake/Dependencies.cmake
        DESTINATION "${package}")

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/packaging/Packages.cmake)
endif()
