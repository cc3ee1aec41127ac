// SPDX-License-Identifier: Apache-2.0
//
// What the agent asks for, as CRI's messages.
#pragma once

#include "keelson/node_cri/cri.h"
#include "node_cri/messages.pb.h"

namespace keelson::cri {

SandboxSpec ToSpec(const node::CriRuntimeOptions& options, const node::SandboxConfig& sandbox);
ContainerSpec ToSpec(const node::CriRuntimeOptions& options, const node::SandboxConfig& sandbox,
                     const node::ContainerConfig& container);

}  // namespace keelson::cri
