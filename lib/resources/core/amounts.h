// SPDX-License-Identifier: Apache-2.0
//
// The names and amounts of compute resources, such as `cpu: 250m`.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "resources/vocabulary.h"

namespace keelson::resources {

bool IsStandardResource(std::string_view name);
bool CanOvercommit(std::string_view name);
void ValidateResourceName(std::string_view name, const Field& field);
void ValidateContainerResourceName(std::string_view name, const Field& field);
void ValidateResourceAmount(std::string_view name, const meta::v1::Quantity& amount,
                            const Field& field);

}  // namespace keelson::resources
