// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/builtin.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "controllers/builtin/rivals.h"
#include "controllers/builtin/shared_manager.h"
#include "controllers/garbage_collector/garbage_collector.h"
#include "controllers/namespace_deletion/namespace_deleter.h"
#include "controllers/quota/quota_counter.h"
#include "controllers/service_labels.h"
#include "keelson/controllers/endpoints.h"
#include "keelson/controllers/feed.h"
#include "keelson/controllers/load_balancer.h"
#include "keelson/controllers/policy_status.h"
#include "keelson/controllers/replication.h"
#include "keelson/controllers/scheduler.h"

namespace keelson {
namespace {

constexpr int kFewestDeleters = 4;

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

bool IsAdmissionPolicy(const GroupKind& kind, const ObjectMeta& /*metadata*/) {
  return kind.kind == "ValidatingAdmissionPolicy" && kind.group == "admissionregistration.k8s.io";
}

controllers::SharedManager::Trigger IsCoreKind(std::string_view name) {
  return [name](const GroupKind& kind, const ObjectMeta& /*metadata*/) {
    return kind.kind == name && kind.group.empty();
  };
}

std::unique_ptr<controllers::SharedManager> ManagedControllers(
    const Client& client, const BuiltinControllerOptions& options) {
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
  if (options.policy_status) {
    shared->AddWhen(IsAdmissionPolicy, [&options](Manager& manager) {
      AddPolicyStatusController(manager, {.workers = options.workers});
      return absl::OkStatus();
    });
  }
  return shared;
}

// Load balancers stay: they are a cloud's controller manager's work, not kube-controller-manager's.
BuiltinControllerOptions WorkLeftBy(const std::set<std::string>& rivals,
                                    BuiltinControllerOptions options) {
  if (rivals.contains(controllers::kKubeControllerManager)) {
    options.garbage_collector = false;
    options.namespace_deletion = false;
    options.endpoints = false;
    options.replication = false;
    options.policy_status = false;
    options.resource_quota = false;
  }
  if (rivals.contains(controllers::kKubeScheduler)) options.scheduler = false;
  return options;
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
                                  const BuiltinControllerOptions& options, const MetadataFeed& feed,
                                  controllers::Rivals& rivals) {
  ObserverGroup all;
  all.members.push_back(&rivals);
  const int deleters = std::max(options.workers, kFewestDeleters);
  std::optional<controllers::GarbageCollector> collector;
  if (options.garbage_collector) all.members.push_back(&collector.emplace(client, deleters));
  std::optional<controllers::NamespaceDeleter> deleter;
  if (options.namespace_deletion) all.members.push_back(&deleter.emplace(client, deleters));
  std::optional<controllers::QuotaCounter> counter;
  if (options.resource_quota) all.members.push_back(&counter.emplace(client, options.workers));
  const auto managed = ManagedControllers(client, options);
  all.members.push_back(managed.get());
  absl::Status fed = feed(ctx.WithStop(managed->failed()), all);
  KEELSON_RETURN_IF_ERROR(managed->Stop());
  return fed;
}

}  // namespace

absl::Status RunBuiltinControllers(const Context& ctx, const Client& client,
                                   const BuiltinControllerOptions& options) {
  if (options.workers < 1) return absl::InvalidArgumentError("workers must be positive");
  const MetadataFeed feed = options.feed ? options.feed : InformerFeed(client);
  controllers::Rivals rivals(client);
  absl::Status status = rivals.Start(ctx);
  std::set<std::string> live;
  while (status.ok() && !ctx.done()) {
    const controllers::Rivals::Verdict verdict = rivals.verdict();
    // Only here has every controller of the turn before ended.
    LogHandovers(client.options().logger, std::exchange(live, verdict.live), verdict.live);
    status = RunChosenControllers(ctx.WithStop(verdict.outdated), client,
                                  WorkLeftBy(verdict.live, options), feed, rivals);
    if (!verdict.outdated.stop_requested()) break;
    status = absl::OkStatus();
  }
  return ctx.done() ? absl::OkStatus() : status;
}

}  // namespace keelson
