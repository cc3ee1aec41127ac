// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "keelson/rest/call.h"

namespace keelson::resources {

// Warns if nodes no longer get the label `key`, which the field at `path` selects on.
void WarnOfNodeLabel(std::string_view key, std::string_view path, const rest::Call& call);

}  // namespace keelson::resources
