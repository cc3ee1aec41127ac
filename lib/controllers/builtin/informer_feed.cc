// SPDX-License-Identifier: Apache-2.0
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "base/wakeup.h"
#include "controllers/kinds.h"
#include "keelson/base/thread.h"
#include "keelson/controller/informer.h"
#include "keelson/controllers/feed.h"

namespace keelson {
namespace controllers {
namespace {

constexpr absl::Duration kDiscoveryPeriod = absl::Seconds(30);

// Events are many, and Kubernetes gives them no owners.
bool IsWorthWatching(const DiscoveredResource& resource) {
  const Kind& kind = resource.kind;
  return HasVerb(resource, "watch") &&
         !(kind.plural == "events" &&
           (kind.gvk.group.empty() || kind.gvk.group == "events.k8s.io"));
}

// One run of the feed.
class KindWatchers {
 public:
  KindWatchers(const Client& client, MetadataObserver& observer)
      : client_(client), discovery_(client), observer_(observer) {}

  absl::Status Run(const Context& ctx) {
    KEELSON_RETURN_IF_ERROR(FollowDiscovery(ctx));
    const Context start = ctx.WithTimeout(kDiscoveryPeriod);
    for (const auto& [name, watcher] : watchers_) {
      Report(watcher->informer.cache().WaitForSync(start), ctx);
    }
    if (ctx.done()) return absl::OkStatus();
    observer_.Synced();

    const std::shared_ptr<Clock> real = SystemClock();
    for (absl::Time due = real->Now() + kDiscoveryPeriod; wakeup_.Wait(ctx, *real, due);) {
      // A server's discovery may lag its definitions, so a change is followed by a second look.
      const bool woken = real->Now() < due;
      Report(FollowDiscovery(ctx), ctx);
      due = real->Now() + (woken ? absl::Seconds(1) : kDiscoveryPeriod);
    }
    return absl::OkStatus();
  }

 private:
  struct Watcher {
    Kind kind;
    ObjectInformer informer;
    Subscription subscription;
    Thread thread;
  };

  absl::Status FollowDiscovery(const Context& ctx) {
    KEELSON_ASSIGN_OR_RETURN(const auto resources, DeletableResources(ctx, discovery_));
    std::set<std::string> served;
    for (const DiscoveredResource& resource : resources) {
      if (!IsWorthWatching(resource)) continue;
      const std::string name = resource.kind.group_resource().ToString();
      served.insert(name);
      std::unique_ptr<Watcher>& watcher = watchers_[name];
      if (watcher != nullptr && watcher->kind.gvk == resource.kind.gvk) continue;
      const SharedList<Object> before = Retire(std::move(watcher));
      watcher = Start(resource.kind);
      if (before.empty()) continue;
      const ObjectCache& cache = watcher->informer.cache();
      if (cache.WaitForSync(ctx.WithTimeout(kDiscoveryPeriod)).ok()) ReportMissing(before, &cache);
    }
    // A kind is also missing from discovery while its server is down, with its objects intact.
    for (auto entry = watchers_.begin(); entry != watchers_.end();) {
      const bool deleted = TakeDeleted(entry->first, served);
      if (served.contains(entry->first) ||
          (!deleted && entry->second->informer.cache().size() > 0)) {
        ++entry;
        continue;
      }
      const SharedList<Object> left = Retire(std::move(entry->second));
      if (deleted) ReportMissing(left, nullptr);
      entry = watchers_.erase(entry);
    }
    return absl::OkStatus();
  }

  // Whether the resource's CRD has been deleted, and discovery has caught up.
  bool TakeDeleted(const std::string& name, const std::set<std::string>& served) {
    const std::lock_guard lock(mutex_);
    return !served.contains(name) && deleted_definitions_.erase(name) > 0;
  }

  std::unique_ptr<Watcher> Start(const Kind& kind) {
    std::unique_ptr<Watcher> watcher(new Watcher{
        .kind = kind,
        .informer = ObjectInformer(
            ObjectApi(client_, kind),
            {.transform = KeepOnlyMetadata, .refusal_timeout = absl::InfiniteDuration()})});
    watcher->subscription = watcher->informer.cache().Subscribe(
        [this, which = kind.gvk.group_kind()](const CacheChange<Object>& change) {
          Forward(which, change.object().metadata(), change.after == nullptr);
        });
    watcher->thread = Thread([this, informer = watcher->informer](const Context& ctx) {
      Report(informer.Run(ctx), ctx);
    });
    return watcher;
  }

  // Stops it, and returns what it last knew.
  static SharedList<Object> Retire(std::unique_ptr<Watcher> watcher) {
    if (watcher == nullptr) return {};
    const ObjectCache cache = watcher->informer.cache();
    watcher.reset();
    return cache.List().value_or(SharedList<Object>());
  }

  void ReportMissing(const SharedList<Object>& before, const ObjectCache* now) {
    for (const auto& object : before) {
      const ObjectMeta& metadata = object->metadata();
      if (now != nullptr) {
        const auto current = now->Get(KeyOf(metadata));
        if (current.ok() ? (*current)->metadata().uid() == metadata.uid()
                         : !IsNotFound(current.status())) {
          continue;
        }
      }
      observer_.Removed(object->gvk().group_kind(), metadata);
    }
  }

  void Forward(const GroupKind& kind, const ObjectMeta& metadata, bool removed) {
    if (removed) {
      observer_.Removed(kind, metadata);
    } else {
      observer_.Changed(kind, metadata);
    }
    if (IsApiServiceKind(kind)) wakeup_.Notify();
    if (!IsDefinitionKind(kind)) return;
    const std::lock_guard lock(mutex_);
    if (removed) {
      deleted_definitions_.insert(metadata.name());
    } else {
      deleted_definitions_.erase(metadata.name());
    }
    wakeup_.Notify();
  }

  void Report(const absl::Status& status, const Context& ctx) const {
    if (status.ok() || ctx.done()) return;
    client_.options().logger.Log(LogLevel::kWarning, "not every kind is being watched",
                                 {{"error", ToStd(status.message())}});
  }

  const Client client_;
  const Discovery discovery_;
  MetadataObserver& observer_;
  Wakeup wakeup_;
  std::mutex mutex_;
  std::set<std::string> deleted_definitions_;
  // By "plural.group", which is also a definition's name. Last: their threads use the rest.
  std::map<std::string, std::unique_ptr<Watcher>> watchers_;
};

}  // namespace
}  // namespace controllers

MetadataFeed InformerFeed(Client client) {
  return [kept = std::move(client)](const Context& ctx, MetadataObserver& observer) {
    return controllers::KindWatchers(kept, observer).Run(ctx);
  };
}

}  // namespace keelson
