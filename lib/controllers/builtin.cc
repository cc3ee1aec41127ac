// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/builtin.h"

#include <memory>
#include <vector>

#include "controllers/feed.h"
#include "controllers/garbage_collector.h"
#include "controllers/namespace_deleter.h"
#include "controllers/service_labels.h"
#include "controllers/shared_manager.h"
#include "keelson/controllers/endpoints.h"
#include "keelson/controllers/load_balancer.h"
#include "keelson/controllers/replication.h"
#include "keelson/controllers/scheduler.h"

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

  std::vector<std::unique_ptr<MetadataObserver>> members;
};

// Any but the one that every cluster has. Metadata does not tell whether it has a selector.
bool IsUsersService(const GroupKind& kind, const ObjectMeta& metadata) {
  return kind.kind == "Service" && kind.group.empty() &&
         (metadata.name() != "kubernetes" || metadata.namespace_() != "default");
}

// Endpoints count, as their Service may have gone while nothing ran.
bool IsEndpointsWork(const GroupKind& kind, const ObjectMeta& metadata) {
  return IsUsersService(kind, metadata) ||
         (kind.kind == "Endpoints" && controllers::IsManagedEndpoints(metadata));
}

controllers::SharedManager::Trigger IsCoreKind(std::string_view name) {
  return [name](const GroupKind& kind, const ObjectMeta& /*metadata*/) {
    return kind.kind == name && kind.group.empty();
  };
}

std::unique_ptr<MetadataObserver> ManagedControllers(const Client& client,
                                                     const BuiltinControllerOptions& options) {
  auto shared = std::make_unique<controllers::SharedManager>(client);
  if (options.endpoints) {
    shared->AddWhen(IsEndpointsWork, [&options](Manager& manager) {
      return AddEndpointsController(manager, {.workers = options.workers});
    });
  }
  if (options.load_balancer != nullptr) {
    shared->AddWhen(IsUsersService, [&options](Manager& manager) {
      return AddLoadBalancerController(manager, options.load_balancer,
                                       {.workers = options.workers});
    });
  }
  if (options.replication) {
    shared->AddWhen(IsCoreKind("ReplicationController"), [&options](Manager& manager) {
      return AddReplicationController(manager, {.workers = options.workers});
    });
  }
  if (options.scheduler) {
    shared->AddWhen(IsCoreKind("Node"), [&options](Manager& manager) {
      return AddScheduler(manager, {.workers = options.workers});
    });
  }
  return shared;
}

}  // namespace

absl::Status RunBuiltinControllers(const Context& ctx, const Client& client,
                                   const BuiltinControllerOptions& options) {
  return RunControllersOnFeed(ctx, client, options, InformerFeed(client));
}

absl::Status RunControllersOnFeed(const Context& ctx, const Client& client,
                                  const BuiltinControllerOptions& options,
                                  const MetadataFeed& feed) {
  if (options.workers < 1) return absl::InvalidArgumentError("workers must be positive");
  ObserverGroup all;
  if (options.garbage_collector) {
    all.members.push_back(std::make_unique<controllers::GarbageCollector>(client, options.workers));
  }
  if (options.namespace_deletion) {
    all.members.push_back(std::make_unique<controllers::NamespaceDeleter>(client, options.workers));
  }
  all.members.push_back(ManagedControllers(client, options));
  const absl::Status status = feed(ctx, all);
  return ctx.done() ? absl::OkStatus() : status;
}

}  // namespace keelson
