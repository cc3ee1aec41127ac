// SPDX-License-Identifier: Apache-2.0
#include "controllers/scheduler/terms.h"

#include <algorithm>
#include <utility>

namespace keelson::controllers {
namespace {

std::optional<LabelSelector> TermSelector(const meta::v1::LabelSelector& selector) {
  absl::StatusOr<LabelSelector> read = LabelSelector::From(selector);
  if (!read.ok()) return std::nullopt;
  return *std::move(read);
}

// The server has merged their `matchLabelKeys` into their selectors.
std::vector<PodTerm> AffinityTerms(
    const google::protobuf::RepeatedPtrField<core::v1::PodAffinityTerm>& given,
    const ObjectMeta& pod) {
  std::vector<PodTerm> terms;
  for (const core::v1::PodAffinityTerm& one : given) {
    PodTerm& term = terms.emplace_back();
    if (one.has_label_selector()) term.selector = TermSelector(one.label_selector());
    term.namespace_names.assign(one.namespaces().begin(), one.namespaces().end());
    if (one.has_namespace_selector()) {
      term.namespace_selector = TermSelector(one.namespace_selector());
    } else if (one.namespaces().empty()) {
      term.namespace_names.push_back(pod.namespace_());
    }
    term.topology_key = one.topology_key();
  }
  return terms;
}

// A server before 1.34 leaves these keys unmerged.
std::optional<LabelSelector> SpreadSelector(const core::v1::TopologySpreadConstraint& given,
                                            const ObjectMeta& pod) {
  if (!given.has_label_selector()) return std::nullopt;
  meta::v1::LabelSelector selector = given.label_selector();
  for (const std::string& key : given.match_label_keys()) {
    const auto own = pod.labels().find(key);
    if (own != pod.labels().end()) (*selector.mutable_match_labels())[key] = own->second;
  }
  return TermSelector(selector);
}

}  // namespace

bool PodTerm::Matches(const ObjectMeta& pod, const NamespaceCache* namespaces) const {
  if (!selector || !selector->Matches(pod.labels())) return false;
  if (std::count(namespace_names.begin(), namespace_names.end(), pod.namespace_()) > 0) return true;
  if (!ReadsNamespaces() || namespaces == nullptr) return namespace_selector.has_value();
  const auto home = namespaces->Get({"", pod.namespace_()});
  return home.ok() && namespace_selector->Matches((*home)->metadata().labels());
}

PodRules::PodRules(const core::v1::Pod& pod)
    : affinity(AffinityTerms(pod.spec()
                                 .affinity()
                                 .pod_affinity()
                                 .required_during_scheduling_ignored_during_execution(),
                             pod.metadata())),
      anti_affinity(AntiAffinityOf(pod)) {
  for (const core::v1::TopologySpreadConstraint& given : pod.spec().topology_spread_constraints()) {
    if (given.when_unsatisfiable() != "DoNotSchedule") continue;
    spread.push_back({.term = {.selector = SpreadSelector(given, pod.metadata()),
                               .namespace_names = {pod.metadata().namespace_()},
                               .topology_key = given.topology_key()},
                      .max_skew = given.max_skew(),
                      .min_domains = std::max(given.min_domains(), 1),
                      .honors_affinity = given.node_affinity_policy() != "Ignore",
                      .honors_taints = given.node_taints_policy() == "Honor"});
  }
}

std::vector<PodTerm> PodRules::AllTerms() const {
  std::vector<PodTerm> all = affinity;
  for (const PodTerm& term : anti_affinity) all.push_back(term);
  for (const SpreadRule& rule : spread) all.push_back(rule.term);
  return all;
}

std::vector<PodTerm> AntiAffinityOf(const core::v1::Pod& pod) {
  const core::v1::PodAntiAffinity& given = pod.spec().affinity().pod_anti_affinity();
  return AffinityTerms(given.required_during_scheduling_ignored_during_execution(), pod.metadata());
}

bool AnyReadsNamespaces(const std::vector<PodTerm>& terms) {
  for (const PodTerm& term : terms) {
    if (term.ReadsNamespaces()) return true;
  }
  return false;
}

}  // namespace keelson::controllers
