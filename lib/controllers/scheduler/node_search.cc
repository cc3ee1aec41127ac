// SPDX-License-Identifier: Apache-2.0
#include "controllers/scheduler/node_search.h"

#include <set>

#include "base/strings.h"

namespace keelson::controllers {

NodeSearch::NodeSearch(const core::v1::Pod& pod, const PodRules& rules, const PodVolumes& volumes,
                       Residents& residents, const SchedulingHosts& hosts,
                       const NamespaceCache* namespaces)
    : spec_(pod.spec()),
      volumes_(volumes),
      topology_(pod, rules, residents, hosts, namespaces),
      usage_(UsageOf(spec_)) {
  for (const std::string& claim : volumes.exclusive()) {
    is_claim_taken_ = is_claim_taken_ || residents.UseClaim(pod.metadata().namespace_(), claim);
  }
}

bool NodeSearch::Try(const SchedulingHost& host) {
  const Misfits why = MisfitsOn(host, false);
  ++tried_;
  for (const std::string& reason : why) ++reasons_[reason];
  return why.empty();
}

std::string NodeSearch::Reasons(int nodes) const {
  std::set<std::string> counted;
  for (const auto& [reason, count] : reasons_) counted.insert(Cat(count, " ", reason));
  if (tried_ < nodes) {
    counted.insert(Cat(nodes - tried_, " node(s) didn't satisfy plugin(s) [NodeAffinity]"));
  }
  std::string all;
  for (const std::string& one : counted) Append(all, all.empty() ? "" : ", ", one);
  return all;
}

Misfits NodeSearch::MisfitsOn(const SchedulingHost& host, bool is_committed) const {
  const ObjectMeta& node = host.node->metadata();
  Misfits why = NodeMisfits(spec_, usage_, *host.node, host.used);
  if (!why.empty()) return why;
  if (is_claim_taken_) {
    return {
        "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access mode "
        "already in-use by another pod"};
  }
  why = volumes_.MisfitsOn(node);
  if (!why.empty()) return why;
  const char* reason = is_committed ? nullptr : topology_.Unwanted(node);
  if (reason == nullptr) reason = topology_.Barred(node);
  if (reason != nullptr) why.emplace_back(reason);
  return why;
}

}  // namespace keelson::controllers
