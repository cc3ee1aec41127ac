// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "keelson/api/flowcontrol/v1/types.pb.h"

namespace keelson::resources::flow {

namespace apf = flowcontrol::v1;

// A schema and a level have each of these two names, and their specs are fixed.
inline constexpr std::string_view kExempt = "exempt";
inline bool IsMandatory(std::string_view name) { return name == kExempt || name == "catch-all"; }

// What a new cluster has, by name, with its owners and conditions. The uids and the times are still
// to be set. Built once for a process.
const std::map<std::string, apf::FlowSchema>& DefaultSchemas();
const std::map<std::string, apf::PriorityLevelConfiguration>& DefaultLevels();

}  // namespace keelson::resources::flow
