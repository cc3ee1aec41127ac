// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/load_balancer.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "base/strings.h"
#include "controllers/load_balancer/balancer_name.h"
#include "controllers/service_sync.h"
#include "keelson/api/core/service.h"
#include "keelson/controller/events.h"
#include "keelson/controller/finalizer.h"
#include "keelson/controller/metadata.h"
#include "keelson/meta/ip.h"
#include "keelson/runtime/diff.h"

namespace keelson {
namespace controllers {
namespace {

using core::v1::LoadBalancerStatus;
using core::v1::Node;
using core::v1::Service;

constexpr char kBalancerFinalizer[] = "service.kubernetes.io/load-balancer-cleanup";

bool IsAnothersBalancer(const Service& subject) { return subject.spec().has_load_balancer_class(); }

bool WantsBalancer(const Service& subject) {
  return api::IsLoadBalancer(subject.spec()) && !IsAnothersBalancer(subject) &&
         !subject.metadata().has_deletion_timestamp();
}

bool TakesTraffic(const std::shared_ptr<const Node>& node) {
  return node != nullptr && !node->metadata().has_deletion_timestamp() &&
         !node->metadata().labels().contains(
             "node.kubernetes.io/exclude-from-external-load-balancers");
}

bool MattersToBalancers(const CacheChange<Node>& change) {
  if (TakesTraffic(change.before) != TakesTraffic(change.after)) return true;
  const auto same = [](const auto& a, const auto& b) { return Equal(a, b); };
  return TakesTraffic(change.after) &&
         (change.before->spec().provider_id() != change.after->spec().provider_id() ||
          !std::ranges::equal(change.before->status().addresses(),
                              change.after->status().addresses(), same));
}

bool AsksForTheSame(const Service& a, const Service& b) {
  return Equal(a.spec(), b.spec()) &&
         SameEntries(a.metadata().annotations(), b.metadata().annotations()) &&
         Equal(a.status().load_balancer(), b.status().load_balancer());
}

// One term of the controller.
class BalancerKeeper {
 public:
  BalancerKeeper(const Client& client, Cache<Service> services, Cache<Node> nodes,
                 LoadBalancerProvider& provider, const LoadBalancerControllerOptions& options)
      : api_(client),
        services_(std::move(services)),
        nodes_(std::move(nodes)),
        provider_(provider),
        cluster_name_(options.cluster_name),
        events_(client, "service-controller"),
        queue_({.name = "load-balancers",
                .workers = options.workers,
                .backoff = options.backoff,
                .logger = client.options().logger,
                .metrics = client.options().metrics}) {}

  void Run(const Context& ctx) {
    const Subscription to_nodes = nodes_.Subscribe([this](const CacheChange<Node>& change) {
      if (!MattersToBalancers(change)) return;
      ++nodes_version_;
      Revisit(/*all=*/true);
    });
    const Subscription to_services = services_.Subscribe(
        [this](const auto& change) { queue_.Add(KeyOf(change.object().metadata()).ToString()); });
    queue_.Run(ctx, [this](const Context& worker, const std::string& key) -> absl::StatusOr<Next> {
      KEELSON_RETURN_IF_ERROR(Sync(worker, ParseKey(key)));
      return Next::OnChange();
    });
  }

 private:
  // A balancer that the provider may have.
  struct Record {
    std::shared_ptr<const Service> subject;
    // Of the nodes that it was ensured for. Nothing while that has not succeeded.
    std::optional<std::uint64_t> nodes_version;
  };

  absl::Status Sync(const Context& ctx, const ObjectKey& key) {
    const auto current = FindCached(services_, key);
    Record record = RecordOf(key);
    if (record.subject != nullptr &&
        (current == nullptr || current->metadata().uid() != record.subject->metadata().uid())) {
      // Someone took the finalizer off.
      KEELSON_RETURN_IF_ERROR(DeleteBalancer(ctx, *record.subject));
      record = {};
    }
    if (current == nullptr) return absl::OkStatus();
    const bool held = HasFinalizer(current->metadata(), kBalancerFinalizer);
    if (WantsBalancer(*current)) {
      if (!held) return Hold(ctx, *current);
      const bool done = record.nodes_version == nodes_version_.load() &&
                        AsksForTheSame(*current, *record.subject);
      return done ? absl::OkStatus() : Ensure(ctx, current);
    }
    const bool ours = record.subject != nullptr || (held && !IsAnothersBalancer(*current));
    return ours ? Release(ctx, *current) : absl::OkStatus();
  }

  // The change that this makes brings the next step.
  absl::Status Hold(const Context& ctx, const Service& subject) const {
    const absl::Status status =
        PatchMetadata(ctx, api_.untyped(), subject, [](ObjectMeta& metadata) {
          if (metadata.has_deletion_timestamp() || HasFinalizer(metadata, kBalancerFinalizer))
            return;
          metadata.add_finalizers(kBalancerFinalizer);
        }).status();
    return IsNotFound(status) ? absl::OkStatus() : status;
  }

  absl::Status Ensure(const Context& ctx, const std::shared_ptr<const Service>& subject) {
    const bool was_settled = Remember({subject}).nodes_version.has_value();
    const std::uint64_t nodes_version = nodes_version_;
    absl::StatusOr<Service> stored = Provide(ctx, *subject);
    if (!stored.ok()) return Report(ctx, *subject, stored.status());
    // If addresses were replaced, the new status brings the provider its second call.
    const bool had_addresses = !subject->status().load_balancer().ingress().empty();
    Remember({had_addresses ? subject : std::make_shared<const Service>(*std::move(stored)),
              nodes_version});
    events_.Normal(ctx, *subject, "EnsuredLoadBalancer", "Ensured load balancer");
    if (had_addresses && was_settled) Revisit(/*all=*/false);
    return absl::OkStatus();
  }

  absl::StatusOr<Service> Provide(const Context& ctx, const Service& subject) const {
    LoadBalancer balancer = BalancerOf(subject);
    KEELSON_ASSIGN_OR_RETURN(balancer.nodes, nodes_.List());
    std::erase_if(balancer.nodes, std::not_fn(TakesTraffic));
    KEELSON_ASSIGN_OR_RETURN(LoadBalancerStatus status, provider_.Ensure(ctx, balancer));
    for (core::v1::LoadBalancerIngress& ingress : *status.mutable_ingress()) {
      // The server's default, without which the two would never compare equal.
      if (!ingress.ip().empty() && !ingress.has_ip_mode()) ingress.set_ip_mode("VIP");
    }
    return Publish(ctx, subject, status);
  }

  absl::StatusOr<Service> Publish(const Context& ctx, Service subject,
                                  const LoadBalancerStatus& status) const {
    if (Equal(subject.status().load_balancer(), status)) return subject;
    *subject.mutable_status()->mutable_load_balancer() = status;
    KEELSON_ASSIGN_OR_RETURN(subject, api_.UpdateStatus(ctx, subject));
    CatchUp(ctx, services_, subject.metadata().resource_version());
    return subject;
  }

  // The status is cleared first, so that no two Services ever show one address.
  absl::Status Release(const Context& ctx, const Service& subject) {
    if (IsAnothersBalancer(subject)) return DeleteBalancer(ctx, subject);
    const absl::StatusOr<Service> cleared = Publish(ctx, subject, {});
    if (!IsNotFound(cleared.status())) KEELSON_RETURN_IF_ERROR(cleared.status());
    KEELSON_RETURN_IF_ERROR(DeleteBalancer(ctx, subject));
    return RemoveFinalizer(ctx, api_.untyped(), cleared.value_or(subject), kBalancerFinalizer);
  }

  absl::Status DeleteBalancer(const Context& ctx, const Service& subject) {
    const absl::Status status = provider_.Delete(ctx, BalancerOf(subject));
    if (!status.ok()) return Report(ctx, subject, status);
    {
      const std::lock_guard lock(mutex_);
      records_.erase(KeyOf(subject.metadata()));
    }
    Revisit(/*all=*/false);
    return absl::OkStatus();
  }

  absl::Status Report(const Context& ctx, const Service& subject, const absl::Status& error) const {
    if (!IsConflict(error) && !ctx.done()) {
      events_.Warning(ctx, subject, "SyncLoadBalancerFailed",
                      Cat("Error syncing load balancer: ", error.message()));
    }
    return error;
  }

  LoadBalancer BalancerOf(const Service& subject) const {
    return {BalancerName(subject.metadata()), cluster_name_, subject, {}, api_.untyped().client()};
  }

  Record RecordOf(const ObjectKey& key) {
    const std::lock_guard lock(mutex_);
    const auto found = records_.find(key);
    return found == records_.end() ? Record() : found->second;
  }

  // Returns the earlier record.
  Record Remember(Record record) {
    const std::lock_guard lock(mutex_);
    Record& kept = records_[KeyOf(record.subject->metadata())];
    return std::exchange(kept, std::move(record));
  }

  // All balancers, or those that have failed, perhaps for want of an address that is now free.
  void Revisit(bool all) {
    const std::lock_guard lock(mutex_);
    for (const auto& [key, record] : records_) {
      if (all || !record.nodes_version) queue_.Add(key.ToString());
    }
  }

  const Api<Service> api_;
  const Cache<Service> services_;
  const Cache<Node> nodes_;
  LoadBalancerProvider& provider_;
  const std::string cluster_name_;
  const EventRecorder events_;
  const WorkQueue queue_;
  std::atomic<std::uint64_t> nodes_version_ = 0;
  std::mutex mutex_;
  std::map<ObjectKey, Record> records_;
};

}  // namespace
}  // namespace controllers

core::v1::LoadBalancerIngress IngressAt(std::string_view address) {
  core::v1::LoadBalancerIngress ingress;
  if (const std::optional<IpAddress> ip = IpAddress::Parse(address)) {
    ingress.set_ip(ip->ToString());
  } else {
    ingress.set_hostname(std::string(address));
  }
  return ingress;
}

absl::Status AddLoadBalancerController(Manager& manager,
                                       std::shared_ptr<LoadBalancerProvider> provider,
                                       const LoadBalancerControllerOptions& options) {
  if (provider == nullptr) return absl::InvalidArgumentError("load balancers need a provider");
  if (options.workers < 1) return absl::InvalidArgumentError("workers must be positive");
  manager.Add("load-balancers",
              [client = manager.client(), services = manager.GetCache<core::v1::Service>(),
               nodes = manager.GetCache<core::v1::Node>(), kept = std::move(provider),
               options](const Context& ctx) {
                controllers::BalancerKeeper(client, services, nodes, *kept, options).Run(ctx);
                return absl::OkStatus();
              });
  return absl::OkStatus();
}

}  // namespace keelson
