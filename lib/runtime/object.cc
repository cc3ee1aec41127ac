// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/object.h"
