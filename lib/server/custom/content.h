// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "keelson/runtime/object.h"

namespace keelson::custom {

// What is at a path such as ".spec.replicas" in an object's content; a null value if nothing.
Value ContentAt(const Object& object, const std::string& path);

}  // namespace keelson::custom
