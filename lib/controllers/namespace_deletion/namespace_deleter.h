// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "controllers/lazy_queue.h"
#include "controllers/namespace_deletion/namespace_content.h"
#include "keelson/client/discovery.h"
#include "keelson/controllers/feed.h"

namespace keelson::controllers {

// Sweeps a terminating namespace, follows what is left through the feed, and sweeps again only when
// all of that has gone, or every 30 seconds. So it reads each object a few times, however slowly
// they go. A sweep that finds nothing lets the namespace go.
class NamespaceDeleter final : public MetadataObserver {
 public:
  NamespaceDeleter(const Client& client, int workers);

  void Changed(const GroupKind& kind, const ObjectMeta& metadata) override;
  void Removed(const GroupKind& kind, const ObjectMeta& metadata) override;
  void Synced() override { queue_.Open(); }

 private:
  // The finalizers of the objects that have changed, by uid; nothing for those that are gone.
  using News = std::map<std::string, std::optional<Leftovers::Finalizers>>;
  struct Drain {
    std::string uid;
    News news;  // Under the lock. The rest is its worker's.
    Leftovers left;
    absl::Time next_sweep = absl::InfinitePast();
  };

  // A group that held them up may be back, or gone.
  void RetryAll();
  void NoteContent(const ObjectMeta& metadata, bool gone);
  absl::StatusOr<Next> Process(const Context& ctx, const std::string& name);

  const Client client_;
  const Discovery discovery_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Drain>> terminating_;
  LazyQueue queue_;  // Last: its workers use the rest.
};

}  // namespace keelson::controllers
