// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <mutex>
#include <set>
#include <string>

#include "controllers/feed.h"
#include "controllers/lazy_queue.h"
#include "keelson/client/discovery.h"

namespace keelson::controllers {

// Looks at a terminating namespace whenever it, or anything in it, changes.
class NamespaceDeleter final : public MetadataObserver {
 public:
  NamespaceDeleter(const Client& client, int workers);

  void Changed(const GroupKind& kind, const ObjectMeta& metadata) override;
  void Removed(const GroupKind& kind, const ObjectMeta& metadata) override;
  void Synced() override { queue_.Open(); }

 private:
  void NoteContent(const ObjectMeta& metadata);
  absl::StatusOr<Next> Process(const Context& ctx, const std::string& name) const;

  const Client client_;
  const Discovery discovery_;
  std::mutex mutex_;
  std::set<std::string> terminating_;
  LazyQueue queue_;  // Last: its workers use the rest.
};

}  // namespace keelson::controllers
