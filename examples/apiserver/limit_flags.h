// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/http/listener.h"

// What the --max-* and --*-timeout flags say.
keelson::http::ListenerLimits LimitsFromFlags();
