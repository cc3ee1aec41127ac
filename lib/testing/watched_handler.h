// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "base/activity.h"
#include "keelson/http/message.h"

namespace keelson::testing {

// `next`, with its calls and the reads of its streams as part of `activity`, whoever makes them. A
// server starts its threads at their first work, so that is how those come to be members.
std::shared_ptr<http::Handler> WatchedHandler(std::shared_ptr<http::Handler> next,
                                              std::shared_ptr<Activity> activity);

}  // namespace keelson::testing
