# SPDX-License-Identifier: Apache-2.0
keelson_test(meta ONE_THREAD)
