// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "../../test/support/catch.h"
#include "meta.h"
