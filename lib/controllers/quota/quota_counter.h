// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "controllers/lazy_queue.h"
#include "keelson/client/discovery.h"
#include "keelson/controllers/feed.h"

namespace keelson::core::v1 {
class ResourceQuota;
}

namespace keelson::controllers {

// Keeps the status of ResourceQuotas true. It recounts a namespace when one of its quotas changes,
// or an object of a kind that they limit. It has no cache: it reads the quotas, then the objects,
// and writes only over the versions that it read, so it undoes no charge that admission has made.
class QuotaCounter final : public MetadataObserver {
 public:
  QuotaCounter(const Client& client, int workers);
  ~QuotaCounter() override { queue_.Stop(); }

  void Changed(const GroupKind& kind, const ObjectMeta& metadata) override;
  void Removed(const GroupKind& kind, const ObjectMeta& metadata) override {
    Changed(kind, metadata);
  }
  void Synced() override;

 private:
  using Quotas = std::vector<core::v1::ResourceQuota>;
  struct Followed {
    std::set<GroupKind> kinds;
    // From a change to its recount. It grows with the namespace, so that most of the time is rest.
    absl::Duration delay;
  };

  absl::StatusOr<Next> Process(const Context& ctx, const std::string& name);
  absl::StatusOr<Next> Recount(const Context& ctx, const std::string& name, const Quotas& quotas);
  // Nothing for a resource that is not served in namespaces.
  absl::StatusOr<std::optional<Kind>> Resolve(const Context& ctx, const GroupResource& resource);
  // How long what discovery has said is believed.
  absl::Duration DiscoveryLife();

  const Client client_;
  const Discovery discovery_;
  std::mutex mutex_;
  std::map<std::string, Followed> followed_;  // The namespaces that have a quota.
  std::map<GroupResource, Kind> served_;
  absl::Time discovered_ = absl::InfinitePast();
  absl::Time definitions_changed_ = absl::InfinitePast();
  // Last: their workers use the rest, and each other. `alarms_` is on the client's clock.
  LazyQueue queue_;
  LazyQueue alarms_;
};

}  // namespace keelson::controllers
