# SPDX-License-Identifier: Apache-2.0
keelson_add_types(widget_controller_types widget.proto)

add_library(widget_controller STATIC widget_controller.cc)
target_link_libraries(widget_controller PUBLIC widget_controller_types keelson::controller)
keelson_configure(widget_controller PCH meta)

add_executable(keelson-widget-controller main.cc)
target_link_libraries(keelson-widget-controller PRIVATE widget_controller)
keelson_configure(keelson-widget-controller PCH meta)
