// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/builtin.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "controllers/builtin/catalog.h"
#include "controllers/builtin/rivals.h"
#include "controllers/builtin/shared_manager.h"
#include "controllers/garbage_collector/garbage_collector.h"
#include "controllers/namespace_deletion/namespace_deleter.h"
#include "controllers/quota/quota_counter.h"
#include "keelson/controllers/feed.h"
#include "keelson/controllers/load_balancer.h"

namespace keelson {
namespace {

struct ObserverGroup final : MetadataObserver {
  void Changed(const GroupKind& kind, const ObjectMeta& metadata) override {
    for (const auto& member : members) member->Changed(kind, metadata);
  }
  void Removed(const GroupKind& kind, const ObjectMeta& metadata) override {
    for (const auto& member : members) member->Removed(kind, metadata);
  }
  void Synced() override {
    for (const auto& member : members) member->Synced();
  }

  std::vector<MetadataObserver*> members;
};

// What the programs in `rivals` do is left to them.
std::set<std::string> WorkLeftBy(const std::set<std::string>& rivals, std::set<std::string> names) {
  for (const controllers::BuiltinController& one : controllers::BuiltinCatalog()) {
    if (rivals.contains(std::string(one.rival))) names.erase(std::string(one.name));
  }
  return names;
}

void AddManagedControllers(const std::set<std::string>& names,
                           const BuiltinControllerOptions& options,
                           const controllers::FurnishingNews& furnishings,
                           controllers::SharedManager& shared) {
  for (const controllers::BuiltinController& one : controllers::BuiltinCatalog()) {
    if (one.add == nullptr || !names.contains(std::string(one.name))) continue;
    shared.AddWhen(one.wakes,
                   [&](Manager& manager) { return one.add({manager, options, furnishings}); });
  }
  // They are the work of a cloud's controller manager, and so of no rival.
  if (options.load_balancer == nullptr) return;
  shared.AddWhen(controllers::IsUsersService, [&options](Manager& manager) {
    return AddLoadBalancerController(manager, options.load_balancer, {.workers = options.workers});
  });
}

void LogHandovers(const Logger& logger, const std::set<std::string>& rivals_before,
                  const std::set<std::string>& rivals) {
  for (const char* name : {controllers::kKubeControllerManager, controllers::kKubeScheduler}) {
    if (rivals.contains(name) == rivals_before.contains(name)) continue;
    logger.Log(LogLevel::kInfo,
               rivals.contains(name) ? "the built-in controllers leave another's work to it"
                                     : "the built-in controllers take over another's work",
               {{"lease", name}});
  }
}

absl::Status RunChosenControllers(const Context& ctx, const Client& client,
                                  const std::set<std::string>& names,
                                  const BuiltinControllerOptions& options, const MetadataFeed& feed,
                                  controllers::Rivals& rivals) {
  ObserverGroup all;
  all.members.push_back(&rivals);
  const int deleters = std::max(options.workers, controllers::kFewestDeleters);
  std::optional<controllers::GarbageCollector> collector;
  if (names.contains("garbage-collector"))
    all.members.push_back(&collector.emplace(client, deleters));
  std::optional<controllers::NamespaceDeleter> deleter;
  if (names.contains("namespace")) all.members.push_back(&deleter.emplace(client, deleters));
  std::optional<controllers::QuotaCounter> counter;
  if (names.contains("resourcequota"))
    all.members.push_back(&counter.emplace(client, options.workers));
  controllers::FurnishingNews furnishings;
  all.members.push_back(&furnishings);
  controllers::SharedManager managed(client);
  AddManagedControllers(names, options, furnishings, managed);
  all.members.push_back(&managed);
  absl::Status fed = feed(ctx.WithStop(managed.failed()), all);
  KEELSON_RETURN_IF_ERROR(managed.Stop());
  return fed;
}

}  // namespace

absl::Status RunBuiltinControllers(const Context& ctx, const Client& client,
                                   const BuiltinControllerOptions& options) {
  if (options.workers < 1) return absl::InvalidArgumentError("workers must be positive");
  KEELSON_ASSIGN_OR_RETURN(const std::set<std::string> names, ChosenControllers(options));
  const MetadataFeed feed = options.feed ? options.feed : InformerFeed(client);
  controllers::Rivals rivals(client);
  absl::Status status = rivals.Start(ctx);
  std::set<std::string> live;
  while (status.ok() && !ctx.done()) {
    const controllers::Rivals::Verdict verdict = rivals.verdict();
    // Only here has every controller of the turn before ended.
    LogHandovers(client.options().logger, std::exchange(live, verdict.live), verdict.live);
    status = RunChosenControllers(ctx.WithStop(verdict.outdated), client,
                                  WorkLeftBy(verdict.live, names), options, feed, rivals);
    if (!verdict.outdated.stop_requested()) break;
    status = absl::OkStatus();
  }
  return ctx.done() ? absl::OkStatus() : status;
}

}  // namespace keelson
