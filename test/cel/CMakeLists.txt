# SPDX-License-Identifier: Apache-2.0
keelson_test(cel ONE_THREAD)
