// SPDX-License-Identifier: Apache-2.0
#include "resources/node_labels.h"

#include "api/core/node_labels.h"
#include "base/strings.h"

namespace keelson::resources {

void WarnOfNodeLabel(std::string_view key, const FieldPath& path, const rest::Call& call) {
  const std::string warning = rules::NodeLabelDeprecation(key);
  if (!warning.empty()) call.Warn(Cat(path.view(), ": ", warning));
}

void WarnOfNodeExpression(std::string_view key, const FieldPath& path, const rest::Call& call) {
  const std::string warning = rules::NodeLabelWarning(key);
  if (!warning.empty()) call.Warn(Cat(path.view(), ".key: ", warning));
}

}  // namespace keelson::resources
