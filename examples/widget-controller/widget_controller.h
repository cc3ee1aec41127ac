// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/client/client.h"
#include "keelson/controller/controller.h"
#include "widget.pb.h"

namespace example {

// Keeps, for each Widget, a ConfigMap of the same name that holds its size.
keelson::Controller<Widget> WidgetController(const keelson::Client& client);

}  // namespace example
