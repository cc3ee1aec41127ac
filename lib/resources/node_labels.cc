// SPDX-License-Identifier: Apache-2.0
#include "resources/node_labels.h"

#include "base/strings.h"

namespace keelson::resources {
namespace {

struct BetaLabel {
  std::string_view key;
  std::string_view successor;
  std::string_view since;
};

constexpr BetaLabel kBetaLabels[] = {
    {"beta.kubernetes.io/arch", "kubernetes.io/arch", "v1.14"},
    {"beta.kubernetes.io/os", "kubernetes.io/os", "v1.14"},
    {"beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type", "v1.17"},
    {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region", "v1.17"},
    {"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone", "v1.17"},
};

const BetaLabel* FindBetaLabel(std::string_view key) {
  for (const BetaLabel& label : kBetaLabels) {
    if (label.key == key) return &label;
  }
  return nullptr;
}

}  // namespace

std::string_view StableNodeLabel(std::string_view key) {
  const BetaLabel* label = FindBetaLabel(key);
  return label != nullptr ? label->successor : std::string_view();
}

std::string NodeLabelDeprecation(std::string_view key) {
  if (key == "node-role.kubernetes.io/master") {
    return R"(deprecated; use "node-role.kubernetes.io/control-plane" instead)";
  }
  const BetaLabel* label = FindBetaLabel(key);
  if (label == nullptr) return {};
  return Cat("deprecated since ", label->since, "; use ", Quote(label->successor), " instead");
}

std::string NodeLabelWarning(std::string_view key) {
  const std::string deprecation = NodeLabelDeprecation(key);
  return deprecation.empty() ? "" : Cat(key, " is ", deprecation);
}

void WarnOfNodeLabel(std::string_view key, const FieldPath& path, const rest::Call& call) {
  const std::string warning = NodeLabelDeprecation(key);
  if (!warning.empty()) call.Warn(Cat(path.view(), ": ", warning));
}

void WarnOfNodeExpression(std::string_view key, const FieldPath& path, const rest::Call& call) {
  const std::string warning = NodeLabelWarning(key);
  if (!warning.empty()) call.Warn(Cat(path.view(), ".key: ", warning));
}

}  // namespace keelson::resources
