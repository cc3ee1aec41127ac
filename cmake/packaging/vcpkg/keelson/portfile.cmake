# SPDX-License-Identifier: Apache-2.0
#
# An overlay port, which builds the checkout that it is in.
get_filename_component(checkout "${CURRENT_PORT_DIR}/../../../.." ABSOLUTE)
vcpkg_check_linkage(ONLY_STATIC_LIBRARY)
vcpkg_check_features(OUT_FEATURE_OPTIONS features FEATURES grpc KEELSON_GRPC)

vcpkg_cmake_configure(
  SOURCE_PATH "${checkout}"
  OPTIONS ${features} -DKEELSON_CPPREST=OFF -DKEELSON_BUILD_TESTS=OFF -DKEELSON_BUILD_EXAMPLES=OFF
          -DCMAKE_INSTALL_LIBEXECDIR=tools)
vcpkg_cmake_install()
vcpkg_cmake_config_fixup(CONFIG_PATH lib/cmake/keelson)

file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/debug/include" "${CURRENT_PACKAGES_DIR}/debug/share"
     "${CURRENT_PACKAGES_DIR}/debug/tools" "${CURRENT_PACKAGES_DIR}/share/doc")
file(INSTALL "${checkout}/LICENSE" DESTINATION "${CURRENT_PACKAGES_DIR}/share/${PORT}"
     RENAME copyright)
