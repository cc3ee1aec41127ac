// SPDX-License-Identifier: Apache-2.0
#include "api/core/node_labels.h"

#include <utility>

#include "base/strings.h"

namespace keelson::rules {

std::string NodeLabelWarning(std::string_view key) {
  for (const auto& [label, successor] :
       {std::pair{"beta.kubernetes.io/arch", "kubernetes.io/arch"},
        {"beta.kubernetes.io/os", "kubernetes.io/os"},
        {"beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"},
        {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
        {"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"},
        {"node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"}}) {
    if (key == label) return Cat(label, " is deprecated; use ", successor);
  }
  return {};
}

}  // namespace keelson::rules
