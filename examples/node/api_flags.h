// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "keelson/node/agent.h"

// Has the nodes serve their API at `ip`, on one port after the other, if the flags give a
// certificate. Those have a kubelet's names.
absl::Status AddApisFromFlags(const std::string& ip,
                              std::vector<keelson::node::NodeOptions>& nodes);
