// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "keelson/api/scheduling/v1/types.pb.h"
#include "keelson/rules/field.h"

namespace keelson::rules {

struct SystemPriority {
  const char* name;
  std::int32_t value;
  const char* description;
};
inline constexpr std::array<SystemPriority, 2> kSystemPriorities = {{
    {"system-node-critical", 2'000'001'000, "For system pods that must stay on their node."},
    {"system-cluster-critical", 2'000'000'000, "For system pods that must run on some node."},
}};
// Null for any other name.
const SystemPriority* FindSystemPriority(std::string_view name);

void DefaultPriorityClass(scheduling::v1::PriorityClass& object);
void ValidatePriorityClass(const scheduling::v1::PriorityClass& object,
                           const scheduling::v1::PriorityClass* old, const Field& root);

}  // namespace keelson::rules
