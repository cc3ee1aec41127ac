// SPDX-License-Identifier: Apache-2.0
#include "resources/node_labels.h"

#include "api/core/node_labels.h"
#include "base/strings.h"

namespace keelson::resources {

void WarnOfNodeLabel(std::string_view key, std::string_view path, const rest::Call& call) {
  const std::string warning = rules::NodeLabelWarning(key);
  if (!warning.empty()) call.Warn(Cat(path, ": ", warning));
}

}  // namespace keelson::resources
