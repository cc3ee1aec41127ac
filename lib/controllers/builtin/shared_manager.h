// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <mutex>
#include <stop_token>
#include <vector>

#include "keelson/base/thread.h"
#include "keelson/controller/manager.h"
#include "keelson/controllers/feed.h"

namespace keelson::controllers {

// The one Manager of the built-in controllers that need whole objects. It has no thread, and no
// cache, until the feed reports an object that gives one of them work.
class SharedManager final : public MetadataObserver {
 public:
  using Trigger = std::function<bool(const GroupKind&, const ObjectMeta&)>;
  using AddController = std::function<absl::Status(Manager&)>;

  explicit SharedManager(const Client& client);

  // Calls `add` once, for the first object that `trigger` accepts. Neither may block.
  void AddWhen(Trigger trigger, AddController add);

  // Stopped if the Manager fails; Stop then says why.
  std::stop_token failed() const { return failed_.get_token(); }
  absl::Status Stop() { return manager_.Stop(); }

  void Changed(const GroupKind& kind, const ObjectMeta& metadata) override;
  void Removed(const GroupKind& /*kind*/, const ObjectMeta& /*metadata*/) override {}
  void Synced() override {}

 private:
  struct Dormant {
    Trigger trigger;
    AddController add;
  };

  std::mutex mutex_;
  std::vector<Dormant> dormant_;
  Manager manager_;
  std::stop_source failed_;
  Thread runner_;  // Last: it uses the rest.
};

}  // namespace keelson::controllers
