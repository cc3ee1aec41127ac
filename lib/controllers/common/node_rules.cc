// SPDX-License-Identifier: Apache-2.0
#include "controllers/common/node_rules.h"

#include <algorithm>

#include "absl/strings/numbers.h"
#include "controllers/common/entries.h"

namespace keelson::controllers {
namespace {

// `value` is null where the node has none.
bool Satisfies(const core::v1::NodeSelectorRequirement& rule, const std::string* value) {
  const std::string& op = rule.operator_();
  if (value == nullptr) return op == "NotIn" || op == "DoesNotExist";
  if (op == "In" || op == "NotIn") {
    return (std::ranges::find(rule.values(), *value) != rule.values().end()) == (op == "In");
  }
  if (op != "Gt" && op != "Lt") return op == "Exists";
  std::int64_t have = 0;
  std::int64_t bound = 0;
  return rule.values_size() == 1 && absl::SimpleAtoi(*value, &have) &&
         absl::SimpleAtoi(rule.values(0), &bound) && (op == "Gt" ? have > bound : have < bound);
}

}  // namespace

bool SelectsNode(const core::v1::NodeSelector& selector, const meta::v1::ObjectMeta& node) {
  for (const core::v1::NodeSelectorTerm& term : selector.node_selector_terms()) {
    bool holds = term.match_expressions_size() + term.match_fields_size() > 0;
    for (const auto& rule : term.match_expressions()) {
      holds = holds && Satisfies(rule, EntryOf(node.labels(), rule.key()));
    }
    for (const auto& rule : term.match_fields()) holds = holds && Satisfies(rule, &node.name());
    if (holds) return true;
  }
  return false;
}

bool SelectsNode(const core::v1::PodSpec& spec, const meta::v1::ObjectMeta& node) {
  for (const auto& [key, wanted] : spec.node_selector()) {
    const std::string* value = EntryOf(node.labels(), key);
    if (value == nullptr || *value != wanted) return false;
  }
  const core::v1::NodeAffinity& affinity = spec.affinity().node_affinity();
  return !affinity.has_required_during_scheduling_ignored_during_execution() ||
         SelectsNode(affinity.required_during_scheduling_ignored_during_execution(), node);
}

core::v1::Taint MakeTaint(const std::string& key, const std::string& effect) {
  core::v1::Taint taint;
  taint.set_key(key);
  taint.set_effect(effect);
  return taint;
}

bool Tolerates(const core::v1::Toleration& toleration, const core::v1::Taint& taint) {
  return (toleration.effect().empty() || toleration.effect() == taint.effect()) &&
         (toleration.key().empty() || toleration.key() == taint.key()) &&
         (toleration.operator_() == "Exists" || toleration.value() == taint.value());
}

bool Tolerates(const core::v1::PodSpec& spec, const core::v1::Taint& taint) {
  return std::any_of(spec.tolerations().begin(), spec.tolerations().end(),
                     [&](const core::v1::Toleration& one) { return Tolerates(one, taint); });
}

}  // namespace keelson::controllers
