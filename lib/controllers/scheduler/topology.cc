// SPDX-License-Identifier: Apache-2.0
#include "controllers/scheduler/topology.h"

#include <algorithm>
#include <limits>

#include "controllers/common/node_rules.h"
#include "controllers/volumes/matching.h"

namespace keelson::controllers {

PodTopology::PodTopology(const core::v1::Pod& pod, const PodRules& rules, Residents& residents,
                         const SchedulingHosts& hosts, const NamespaceCache* namespaces)
    : rules_(rules) {
  for (const SpreadRule& rule : rules.spread) {
    spreads_.push_back(CountSpread(rule, pod, residents, hosts));
  }
  if (!rules.affinity.empty()) {
    // Only a pod that matches every term counts, for any of them.
    for (const Resident* other : residents.Matching(rules.affinity.front(), namespaces)) {
      if (!HasAffinityFor(other->pod->metadata(), namespaces)) continue;
      for (const PodTerm& term : rules.affinity) AddDomain(attractive_, term, *other);
    }
    is_first_of_group_ = attractive_.empty() && HasAffinityFor(pod.metadata(), namespaces);
  }
  for (const PodTerm& term : rules.anti_affinity) {
    for (const Resident* other : residents.Matching(term, namespaces)) {
      AddDomain(avoided_, term, *other);
    }
  }
  for (const Resident* other : residents.WaryOf(pod.metadata())) {
    for (const PodTerm& term : other->anti_affinity) {
      if (term.Matches(pod.metadata(), namespaces)) AddDomain(hostile_, term, *other);
    }
  }
}

const char* PodTopology::Unwanted(const ObjectMeta& node) const {
  for (std::size_t i = 0; i < spreads_.size(); ++i) {
    const std::string* domain = EntryOf(node.labels(), rules_.spread[i].term.topology_key);
    if (domain == nullptr) {
      return "node(s) didn't match pod topology spread constraints (missing required label)";
    }
    const auto pods = spreads_[i].pods.find(*domain);
    if (pods != spreads_[i].pods.end() && pods->second > spreads_[i].most) {
      return "node(s) didn't match pod topology spread constraints";
    }
  }
  for (const PodTerm& term : rules_.affinity) {
    const std::string* domain = EntryOf(node.labels(), term.topology_key);
    if (domain == nullptr ||
        !(is_first_of_group_ || attractive_.contains({term.topology_key, *domain}))) {
      return "node(s) didn't match pod affinity rules";
    }
  }
  return nullptr;
}

const char* PodTopology::Barred(const ObjectMeta& node) const {
  if (IsIn(avoided_, node)) return "node(s) didn't match pod anti-affinity rules";
  return IsIn(hostile_, node) ? "node(s) didn't satisfy existing pods anti-affinity rules"
                              : nullptr;
}

void PodTopology::AddDomain(Domains& domains, const PodTerm& term, const Resident& resident) {
  if (resident.host->node == nullptr) return;
  const std::string* value = EntryOf(resident.host->node->metadata().labels(), term.topology_key);
  if (value != nullptr) domains.emplace(term.topology_key, *value);
}

bool PodTopology::IsIn(const Domains& domains, const ObjectMeta& node) {
  if (domains.empty()) return false;
  for (const auto& [key, value] : node.labels()) {
    if (domains.contains({key, value})) return true;
  }
  return false;
}

// A node that lacks the key of one rule counts for none.
bool PodTopology::IsEligible(const SpreadRule& rule, const core::v1::PodSpec& spec,
                             const SchedulingHost& host) const {
  if (host.node == nullptr) return false;
  const ObjectMeta& node = host.node->metadata();
  for (const SpreadRule& any : rules_.spread) {
    if (EntryOf(node.labels(), any.term.topology_key) == nullptr) return false;
  }
  return (!rule.honors_affinity || SelectsNode(spec, node)) &&
         (!rule.honors_taints || UntoleratedTaint(spec, *host.node) == nullptr);
}

PodTopology::Spread PodTopology::CountSpread(const SpreadRule& rule, const core::v1::Pod& pod,
                                             Residents& residents,
                                             const SchedulingHosts& hosts) const {
  Spread spread;
  const auto pods_at = [&](const SchedulingHost& host) -> int& {
    return spread.pods[host.node->metadata().labels().at(rule.term.topology_key)];
  };
  for (const auto& [name, host] : hosts) {
    if (IsEligible(rule, pod.spec(), host)) pods_at(host) = 0;
  }
  // As in Kubernetes, an empty selector counts no pod here.
  if (rule.term.selector && !rule.term.selector->empty()) {
    for (const Resident* other : residents.Matching(rule.term, nullptr)) {
      if (other->pod->metadata().has_deletion_timestamp()) continue;
      if (IsEligible(rule, pod.spec(), *other->host)) ++pods_at(*other->host);
    }
  }
  int fewest = std::ssize(spread.pods) < rule.min_domains ? 0 : std::numeric_limits<int>::max();
  for (const auto& [domain, pods] : spread.pods) fewest = std::min(fewest, pods);
  const int own = rule.term.Matches(pod.metadata(), nullptr) ? 1 : 0;
  spread.most = std::int64_t{fewest} + rule.max_skew - own;
  return spread;
}

bool PodTopology::HasAffinityFor(const ObjectMeta& pod, const NamespaceCache* namespaces) const {
  for (const PodTerm& term : rules_.affinity) {
    if (!term.Matches(pod, namespaces)) return false;
  }
  return true;
}

}  // namespace keelson::controllers
