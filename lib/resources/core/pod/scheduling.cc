// SPDX-License-Identifier: Apache-2.0
//
// Where a pod may run: selectors, affinity, tolerations, spread and gates.
#include <map>
#include <utility>

#include "base/strings.h"
#include "keelson/rules/name_set.h"
#include "keelson/rules/selector.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

void ValidateNodeLabelTest(const core::v1::NodeSelectorRequirement& test, const Field& field) {
  const std::string& op = test.operator_();
  const Field values = field / "values";
  if (op == "In" || op == "NotIn") {
    if (test.values().empty())
      values.Required("must be specified when `operator` is 'In' or 'NotIn'");
  } else if (op == "Exists" || op == "DoesNotExist") {
    if (!test.values().empty())
      values.Forbidden("may not be specified when `operator` is 'Exists' or 'DoesNotExist'");
  } else if (op == "Gt" || op == "Lt") {
    if (test.values_size() != 1)
      values.Required("must be specified single value when `operator` is 'Lt' or 'Gt'");
  } else {
    (field / "operator").Invalid(op, "not a valid selector operator");
  }
  (field / "key").Name(test.key(), CheckQualifiedName);
}

void ValidateNodeFieldTest(const core::v1::NodeSelectorRequirement& test, const Field& field) {
  if (!IsAnyOf(test.operator_(), {"In", "NotIn"})) {
    (field / "operator").Invalid(test.operator_(), "not a valid selector operator");
  } else if (test.values_size() != 1) {
    (field / "values")
        .Required(
            "must be only one value when `operator` is 'In' or 'NotIn' for node field selector");
  }
  if (test.key() == "metadata.name") {
    (field / "values").Names(test.values(), CheckDnsSubdomain);
  } else {
    (field / "key").Invalid(test.key(), "not a valid field selector key");
  }
}

void ValidateNodeTerm(const core::v1::NodeSelectorTerm& term, const Field& field) {
  (field / "matchExpressions").Each(term.match_expressions(), ValidateNodeLabelTest);
  (field / "matchFields").Each(term.match_fields(), ValidateNodeFieldTest);
}

void ValidateTermWeight(std::int32_t weight, const Field& field) {
  if (weight < 1 || weight > 100) field.Invalid(weight, "must be in the range 1-100");
}

void ValidateAboveZero(std::int32_t value, const Field& field) {
  if (value <= 0) field.Invalid(value, "must be greater than zero");
}

void ValidateNodeAffinity(const core::v1::NodeAffinity& affinity, bool any_values,
                          const Field& field) {
  if (affinity.has_required_during_scheduling_ignored_during_execution()) {
    ValidateNodeSelector(affinity.required_during_scheduling_ignored_during_execution(),
                         field / kRequiredTerms, any_values);
  }
  (field / kPreferredTerms)
      .Each(affinity.preferred_during_scheduling_ignored_during_execution(),
            [](const core::v1::PreferredSchedulingTerm& term, const Field& at) {
              ValidateTermWeight(term.weight(), at / "weight");
              ValidateNodeTerm(term.preference(), at / "preference");
            });
}

void ValidateLabelKeys(const List<std::string>& keys, bool has_selector, const Field& field) {
  if (has_selector) {
    field.Names(keys, CheckQualifiedName);
  } else if (!keys.empty()) {
    field.Forbidden("must not be specified when labelSelector is not set");
  }
}

// A new Pod has each of its matchLabelKeys added to the selector, so a key may be there once.
template <typename Term>
void ValidateMatchKeys(const Term& term, const Field& field) {
  ValidateLabelKeys(term.match_label_keys(), term.has_label_selector(), field / "matchLabelKeys");
  std::map<std::string_view, int> keys;
  for (int i = 0; i < term.match_label_keys_size(); ++i) keys[term.match_label_keys(i)] = i;
  rules::NameSet seen;
  for (const auto& expression : term.label_selector().match_expressions()) {
    const std::string& key = expression.key();
    const auto found = keys.find(key);
    if (found == keys.end()) continue;
    if (!seen.Insert(key) || term.label_selector().match_labels().contains(key)) {
      (field / found->second).Invalid(key, "exists in both matchLabelKeys and labelSelector");
    }
  }
}

void ValidatePodAffinityTerm(const core::v1::PodAffinityTerm& term, bool any_values,
                             const Field& field) {
  rules::ValidateSelector(term.label_selector(), any_values, field / "labelSelector");
  rules::ValidateSelector(term.namespace_selector(), any_values, field / "namespaceSelector");
  ValidateMatchKeys(term, field);
  for (const std::string& name : term.namespaces()) (field / "namespace").Name(name, CheckDnsLabel);
  ValidateLabelKeys(term.mismatch_label_keys(), term.has_label_selector(),
                    field / "mismatchLabelKeys");
  rules::NameSet mismatched;
  for (const std::string& key : term.mismatch_label_keys()) mismatched.Insert(key);
  (field / "matchLabelKeys").Each(term.match_label_keys(), [&](const auto& key, const Field& at) {
    if (mismatched.Contains(key))
      at.Invalid(key, "exists in both matchLabelKeys and mismatchLabelKeys");
  });
  (field / "topologyKey").Present(term.topology_key(), "can not be empty");
  (field / "topologyKey").Name(term.topology_key(), CheckQualifiedName);
}

// Affinity or anti-affinity.
template <typename Affinity>
void ValidatePodAffinity(const Affinity& affinity, bool any_values, const Field& field) {
  (field / kRequiredTerms)
      .Each(affinity.required_during_scheduling_ignored_during_execution(),
            [any_values](const core::v1::PodAffinityTerm& term, const Field& at) {
              ValidatePodAffinityTerm(term, any_values, at);
            });
  (field / kPreferredTerms)
      .Each(affinity.preferred_during_scheduling_ignored_during_execution(),
            [any_values](const core::v1::WeightedPodAffinityTerm& term, const Field& at) {
              ValidateTermWeight(term.weight(), at / "weight");
              ValidatePodAffinityTerm(term.pod_affinity_term(), any_values, at / "podAffinityTerm");
            });
}

void ValidateSpread(const core::v1::TopologySpreadConstraint& spread, const Field& field) {
  ValidateAboveZero(spread.max_skew(), field / "maxSkew");
  (field / "topologyKey").Present(spread.topology_key(), "can not be empty");
  (field / "whenUnsatisfiable")
      .OneOf(spread.when_unsatisfiable(), {"DoNotSchedule", "ScheduleAnyway"});
  if (spread.has_min_domains()) {
    ValidateAboveZero(spread.min_domains(), field / "minDomains");
    if (spread.when_unsatisfiable() != "DoNotSchedule") {
      (field / "minDomains")
          .Invalid(spread.min_domains(),
                   Cat("can only use minDomains if whenUnsatisfiable=DoNotSchedule, not ",
                       Abbreviate(spread.when_unsatisfiable())));
    }
  }
  if (spread.has_node_affinity_policy()) {
    (field / "nodeAffinityPolicy").OneOf(spread.node_affinity_policy(), {"Honor", "Ignore"});
  }
  if (spread.has_node_taints_policy()) {
    (field / "nodeTaintsPolicy").OneOf(spread.node_taints_policy(), {"Honor", "Ignore"});
  }
  ValidateMatchKeys(spread, field);
}

void ValidateSpreads(const List<core::v1::TopologySpreadConstraint>& spreads, bool any_selectors,
                     const Field& field) {
  field.Each(spreads, [any_selectors](const auto& spread, const Field& at) {
    ValidateSpread(spread, at);
    if (!any_selectors) (at / "labelSelector").Selector(spread.label_selector());
  });
  // Of two that are alike, the earlier is blamed.
  std::set<std::pair<std::string_view, std::string_view>> later;
  for (int i = spreads.size() - 1; i >= 0; --i) {
    const auto& spread = spreads[i];
    if (later.emplace(spread.topology_key(), spread.when_unsatisfiable()).second) continue;
    (field / i / "{topologyKey, whenUnsatisfiable}")
        .Duplicate(Cat("{", spread.topology_key(), ", ", spread.when_unsatisfiable(), "}"));
  }
}

void ValidateToleration(const core::v1::Toleration& toleration, const Field& field) {
  const std::string& op = toleration.operator_();
  const Field op_field = field / "operator";
  if (!toleration.key().empty()) {
    (field / "key").Name(toleration.key(), CheckQualifiedName);
  } else if (op != "Exists") {
    op_field.Invalid(op,
                     "operator must be Exists when `key` is empty, which means \"match all values "
                     "and all keys\"");
  }
  if (op.empty() || op == "Equal") {
    op_field.Name(toleration.value(), CheckLabelValue);
  } else if (op_field.OneOf(op, {"Equal", "Exists"}) && !toleration.value().empty()) {
    op_field.Invalid(toleration.value(), "value must be empty when `operator` is 'Exists'");
  }
  const std::string& effect = toleration.effect();
  if (toleration.has_toleration_seconds() && effect != "NoExecute") {
    (field / "effect")
        .Invalid(effect, "effect must be 'NoExecute' when `tolerationSeconds` is set");
  }
  if (!effect.empty()) {
    (field / "effect").OneOf(effect, {"NoSchedule", "PreferNoSchedule", "NoExecute"});
  }
}

}  // namespace

void ValidateNodeSelector(const core::v1::NodeSelector& selector, const Field& field,
                          bool any_values) {
  const Field terms = field / "nodeSelectorTerms";
  if (selector.node_selector_terms().empty()) {
    terms.Required("must have at least one node selector term");
  }
  terms.Each(selector.node_selector_terms(), [any_values](const auto& term, const Field& at) {
    ValidateNodeTerm(term, at);
    if (any_values) return;
    // A mere preference may hold values that no label can have.
    (at / "matchExpressions").Each(term.match_expressions(), [](const auto& test, const Field& in) {
      (in / "values").Names(test.values(), CheckLabelValue);
    });
  });
}

bool HasBadNodeValue(const core::v1::NodeSelector& selector) {
  const auto is_bad = [](const std::string& value) { return !CheckLabelValue(value).empty(); };
  for (const core::v1::NodeSelectorTerm& term : selector.node_selector_terms()) {
    for (const core::v1::NodeSelectorRequirement& test : term.match_expressions()) {
      if (std::ranges::any_of(test.values(), is_bad)) return true;
    }
  }
  return false;
}

void ValidateTolerations(const List<core::v1::Toleration>& tolerations, const Field& field) {
  field.Each(tolerations, ValidateToleration);
}

void ValidatePodScheduling(const core::v1::PodSpec& spec, const PodExcuses& excuses,
                           const Field& field) {
  (field / "nodeSelector").Labels(spec.node_selector());
  if (spec.has_affinity()) {
    const Field affinity = field / "affinity";
    ValidateNodeAffinity(spec.affinity().node_affinity(), excuses.node_values,
                         affinity / "nodeAffinity");
    ValidatePodAffinity(spec.affinity().pod_affinity(), excuses.affinity_values,
                        affinity / "podAffinity");
    ValidatePodAffinity(spec.affinity().pod_anti_affinity(), excuses.affinity_values,
                        affinity / "podAntiAffinity");
  }
  ValidateTolerations(spec.tolerations(), field / "tolerations");
  ValidateSpreads(spec.topology_spread_constraints(), excuses.spread_selectors,
                  field / "topologySpreadConstraints");
  rules::NameSet gates;
  (field / "schedulingGates").Each(spec.scheduling_gates(), [&](const auto& gate, const Field& at) {
    at.Name(gate.name(), CheckQualifiedName);
    if (!gates.Insert(gate.name())) at.Duplicate(gate.name());
  });
  if (spec.has_preemption_policy() &&
      (field / "preemptionPolicy").Present(spec.preemption_policy())) {
    (field / "preemptionPolicy").OneOf(spec.preemption_policy(), {"PreemptLowerPriority", "Never"});
  }
}

}  // namespace keelson::resources
