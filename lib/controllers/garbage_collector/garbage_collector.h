// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "controllers/garbage_collector/owner_graph.h"
#include "controllers/lazy_queue.h"
#include "keelson/client/discovery.h"
#include "keelson/client/object_api.h"
#include "keelson/controller/events.h"
#include "keelson/controllers/feed.h"

namespace keelson::controllers {

// The graph says what to look at; whether to delete is decided on what the server says then.
class GarbageCollector final : public MetadataObserver {
 public:
  GarbageCollector(const Client& client, int workers);

  void Changed(const GroupKind& kind, const ObjectMeta& metadata) override;
  void Removed(const GroupKind& kind, const ObjectMeta& metadata) override;
  void Synced() override { queue_.Open(); }

 private:
  enum class OwnerState { kPresent, kGone, kWaiting };
  struct Live {
    ObjectApi api;
    Object object;
  };

  void Enqueue(const OwnerGraph::Uids& uids);
  absl::StatusOr<Next> Work(const Context& ctx, const std::string& uid);
  absl::StatusOr<Next> Process(const Context& ctx, const std::string& uid);
  absl::Status Orphan(const Context& ctx, const Live& owner);
  absl::Status Collect(const Context& ctx, const Live& dependent);
  absl::StatusOr<OwnerState> AskAbout(const Context& ctx, const meta::v1::OwnerReference& owner,
                                      const Object& dependent);

  // These three fail with FailedPrecondition when the kind is not served. The last two give nothing
  // when the server has no object of that name and uid.
  absl::StatusOr<Kind> Resolve(const Context& ctx, const GroupVersionKind& gvk);
  absl::StatusOr<std::optional<Live>> Fetch(const Context& ctx, const OwnerGraph::Node& node);
  absl::StatusOr<std::optional<Live>> Fetch(const Context& ctx, const Kind& kind,
                                            const ObjectKey& key, const std::string& uid);
  // As Fetch, but leaves a group alone for a while once it has been slow, so that an extension
  // server that hangs cannot hold every worker.
  absl::StatusOr<std::optional<Live>> FetchOwner(const Context& ctx, const Kind& kind,
                                                 const ObjectKey& key, const std::string& uid);

  const Client client_;
  const Discovery discovery_;
  const EventRecorder events_;
  OwnerGraph graph_;

  std::mutex mutex_;
  // Kinds that discovery lacked a moment ago, so that many dependents make one read of it.
  std::set<GroupVersionKind> unknown_kinds_;
  absl::Time unknown_until_;
  // The objects whose last look met such a kind, one whose server is down, or an owner that the
  // feed has not reached, and their pauses.
  std::map<std::string, absl::Duration> unresolved_;
  std::map<std::string, absl::Time> slow_groups_;  // Until when each is left alone.

  LazyQueue queue_;  // Last: its workers use the rest.
};

}  // namespace keelson::controllers
