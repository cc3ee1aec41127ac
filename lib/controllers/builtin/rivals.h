// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "controllers/lazy_queue.h"
#include "keelson/controller/lease_sighting.h"
#include "keelson/controllers/feed.h"

namespace keelson::controllers {

// The names of their Leases, in kube-system.
inline constexpr char kKubeControllerManager[] = "kube-controller-manager";
inline constexpr char kKubeScheduler[] = "kube-scheduler";

// Which of Kubernetes' own two programs are at work, as their Leases say. It has no thread while
// there is no such Lease. Thread-safe.
class Rivals final : public MetadataObserver {
 public:
  struct Verdict {
    std::set<std::string> live;
    std::stop_token outdated;  // Stopped once `live` is no longer so.
  };

  explicit Rivals(const Client& client);

  // Asks the server. Call it once, before the feed starts.
  absl::Status Start(const Context& ctx);
  Verdict verdict();

  void Changed(const GroupKind& kind, const ObjectMeta& metadata) override;
  // The holder of a Lease that was deleted may still be at work.
  void Removed(const GroupKind& /*kind*/, const ObjectMeta& /*metadata*/) override {}
  void Synced() override {}

 private:
  struct Rival {
    LeaseSighting sighting;
    // The Lease's version at first sight, if it was long abandoned then. Empty if it was not.
    std::optional<std::string> abandoned;
  };

  absl::StatusOr<Next> Look(const Context& ctx, const std::string& name);

  const Client client_;
  std::mutex mutex_;
  std::map<std::string, Rival> rivals_;
  std::set<std::string> live_;
  std::stop_source outdated_;
  LazyQueue queue_;  // Last: its worker uses the rest.
};

}  // namespace keelson::controllers
