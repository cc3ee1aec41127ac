# SPDX-License-Identifier: Apache-2.0
keelson_add_types(runtime_test_types kettle.proto lamp.proto widget.proto ROOT ..)
keelson_test(runtime LINK runtime_test_types)
