// SPDX-License-Identifier: Apache-2.0
#include "resources/node_labels.h"

#include "base/strings.h"

namespace keelson::resources {

void WarnOfNodeLabel(std::string_view key, std::string_view path, const rest::Call& call) {
  for (const auto& [label, successor] :
       {std::pair{"beta.kubernetes.io/arch", "kubernetes.io/arch"},
        {"beta.kubernetes.io/os", "kubernetes.io/os"},
        {"beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"},
        {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
        {"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"},
        {"node-role.kubernetes.io/master", "node-role.kubernetes.io/control-plane"}}) {
    if (key == label) call.Warn(Cat(path, ": ", label, " is deprecated; use ", successor));
  }
}

}  // namespace keelson::resources
