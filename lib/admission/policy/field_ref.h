// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

namespace keelson::admission {

// Why `path` is not what kubectl's JSONPath takes between braces; empty if it is. The inside of a
// filter is not read.
std::string_view FieldRefProblem(std::string_view path);

}  // namespace keelson::admission
