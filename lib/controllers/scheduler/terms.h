// SPDX-License-Identifier: Apache-2.0
//
// What a pod requires of other pods, parsed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/controller/cache.h"

namespace keelson::controllers {

using NamespaceCache = Cache<core::v1::Namespace>;

// Some pods, and the label of nodes that says which are together.
struct PodTerm {
  // With no `namespaces`, every namespace is taken to have the labels that are asked for.
  bool Matches(const ObjectMeta& pod, const NamespaceCache* namespaces) const;
  bool ReadsNamespaces() const { return namespace_selector && !namespace_selector->empty(); }

  std::optional<LabelSelector> selector;  // Nothing matches no pod.
  // The pod's namespace is one of these, or is selected.
  std::vector<std::string> namespace_names;
  std::optional<LabelSelector> namespace_selector;
  std::string topology_key;
};

struct SpreadRule {
  PodTerm term;
  int max_skew = 1;
  int min_domains = 1;
  bool honors_affinity = true;
  bool honors_taints = false;
};

struct PodRules {
  explicit PodRules(const core::v1::Pod& pod);

  std::vector<PodTerm> AllTerms() const;

  std::vector<PodTerm> affinity;
  std::vector<PodTerm> anti_affinity;
  std::vector<SpreadRule> spread;
};

std::vector<PodTerm> AntiAffinityOf(const core::v1::Pod& pod);
bool AnyReadsNamespaces(const std::vector<PodTerm>& terms);

}  // namespace keelson::controllers
