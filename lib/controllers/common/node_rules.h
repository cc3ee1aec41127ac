// SPDX-License-Identifier: Apache-2.0
//
// Which nodes a pod asks for and puts up with, as pure functions.
#pragma once

#include <string>

#include "keelson/api/core/v1/node.pb.h"
#include "keelson/api/core/v1/pod.pb.h"

namespace keelson::controllers {

bool SelectsNode(const core::v1::NodeSelector& selector, const meta::v1::ObjectMeta& node);
// By its node selector and its required node affinity.
bool SelectsNode(const core::v1::PodSpec& spec, const meta::v1::ObjectMeta& node);

core::v1::Taint MakeTaint(const std::string& key, const std::string& effect);
bool Tolerates(const core::v1::Toleration& toleration, const core::v1::Taint& taint);
bool Tolerates(const core::v1::PodSpec& spec, const core::v1::Taint& taint);

}  // namespace keelson::controllers
