// SPDX-License-Identifier: Apache-2.0
//
// What the agent asks for, as CRI's messages.
#pragma once

#include "keelson/node_cri/cri.h"
#include "node_cri/messages.pb.h"

namespace keelson::cri {

// The slice that stands for a control group: "/pods/web-1" is "pods-web_1.slice". A slice stays as
// it is.
std::string SliceOf(const std::string& cgroup);

SandboxSpec ToSpec(const node::CriRuntimeOptions& options, const node::SandboxConfig& sandbox);
ContainerSpec ToSpec(const node::CriRuntimeOptions& options, const node::SandboxConfig& sandbox,
                     const node::ContainerConfig& container);

}  // namespace keelson::cri
