// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "controllers/scheduler/residents.h"

namespace keelson::controllers {

// Where the other pods let one go: by its spread, affinity and anti-affinity, and by their
// anti-affinity. It counts them once, so that to judge a node is cheap.
class PodTopology {
 public:
  // The pod must not be among those that have a node. `rules` must outlive this.
  PodTopology(const core::v1::Pod& pod, const PodRules& rules, Residents& residents,
              const SchedulingHosts& hosts, const NamespaceCache* namespaces);

  // Why not, in the words of Kubernetes' scheduler; null if it may. The first is about the pod's
  // spread and affinity, and the second about anti-affinity either way.
  const char* Unwanted(const ObjectMeta& node) const;
  const char* Barred(const ObjectMeta& node) const;

 private:
  // A node's label and its value.
  using Domains = std::set<std::pair<std::string, std::string>>;
  struct Spread {
    std::map<std::string, int> pods;  // In each eligible domain.
    std::int64_t most = 0;            // That a domain may have before this pod.
  };

  static void AddDomain(Domains& domains, const PodTerm& term, const Resident& resident);
  static bool IsIn(const Domains& domains, const ObjectMeta& node);
  bool IsEligible(const SpreadRule& rule, const core::v1::PodSpec& spec,
                  const SchedulingHost& host) const;
  Spread CountSpread(const SpreadRule& rule, const core::v1::Pod& pod, Residents& residents,
                     const SchedulingHosts& hosts) const;
  bool HasAffinityFor(const ObjectMeta& pod, const NamespaceCache* namespaces) const;

  const PodRules& rules_;
  std::vector<Spread> spreads_;  // One for each rule.
  Domains attractive_;
  bool is_first_of_group_ = false;
  Domains avoided_;
  Domains hostile_;
};

}  // namespace keelson::controllers
