// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "controller/crew.h"
#include "keelson/controller/manager.h"

namespace keelson::controller {

// A Manager's informers: one for each resource and type. Thread-safe.
class SharedInformers {
 public:
  using OnEnd = std::function<void(std::string_view what, const absl::Status& result)>;

  // `client` and `options` outlive it. `on_end` hears of each informer that returns.
  SharedInformers(const Client& client, const ManagerOptions& options, OnEnd on_end)
      : client_(client), options_(options), on_end_(std::move(on_end)) {}

  // A cache that is `handed_out` may be read by any controller or task, so all of them wait for it.
  ObjectCache CacheOf(const Kind& kind, bool handed_out);
  std::vector<ObjectCache> HandedOut() const;
  // Names each cache that has not synced, and why.
  absl::Status CheckSynced() const;
  // That each key of ManagerOptions::informers names a kind, once. Waits for a server that is away,
  // and is OK if `ctx` ends first.
  absl::Status CheckKeys(const Context& ctx) const;

  // Runs them, also those that are added meanwhile, until `ctx` ends.
  void Run(const Context& ctx) { crew_.Run(ctx); }
  // They will be stopped soon, and their server may go first.
  void ExpectEnd() { ending_.request_stop(); }
  // After Run, or in its place: ends the waits for the caches of those that never began.
  void Close() const;

 private:
  // A resource, the type that its objects are decoded to, and whether they are only metadata.
  using Key = std::tuple<GroupVersionResource, std::string, bool>;
  struct Shared {
    ObjectInformer informer;
    GroupKind kind;
    bool handed_out = false;
  };

  InformerOptions OptionsFor(const Kind& kind) const;
  bool Uses(const GroupKind& kind) const;

  const Client& client_;
  const ManagerOptions& options_;
  const OnEnd on_end_;
  std::stop_source ending_;
  Crew crew_;
  mutable std::mutex mutex_;
  std::map<Key, Shared> informers_;  // None is ever removed.
};

}  // namespace keelson::controller
