// SPDX-License-Identifier: Apache-2.0
//
// The kinds of name that several kinds of object share.
#pragma once

#include <string_view>

#include "keelson/rules/field.h"

namespace keelson::rules {

// A key of a config map or a secret, which must be able to name a file.
NameProblems CheckConfigKey(std::string_view key);
// "cpu", or anything under kubernetes.io.
bool IsNativeResource(std::string_view name);
// "example.com/gpu", which comes in whole units.
bool IsExtendedResource(std::string_view name);
void ValidateCsiDriverName(std::string_view name, const Field& field);

}  // namespace keelson::rules
