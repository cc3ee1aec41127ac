// SPDX-License-Identifier: Apache-2.0
//
// CRI's replies, as what the agent reads.
#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "keelson/node/runtime.h"
#include "node_cri/messages.pb.h"

namespace keelson::cri {

// Unavailable: the runtime says that it is not ready.
absl::StatusOr<node::RuntimeInfo> ToInfo(const VersionReply& version, const StatusReply& status);

// Whether the default runtime of a containerd leaves its control groups to systemd.
bool UsesSystemd(const StatusReply& status);

std::vector<node::PodState> ToPods(const ListSandboxesReply& sandboxes,
                                   const ListContainersReply& containers);

// Add what a list leaves out.
void AddFacts(const SandboxReply::Facts& facts, node::SandboxState& sandbox);
void AddFacts(const ContainerReply::Facts& facts, node::ContainerState& container);

node::Image ToImage(const ImagesReply::Item& item);

}  // namespace keelson::cri
