// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "base.h"
#include "keelson/meta/v1/types.pb.h"
