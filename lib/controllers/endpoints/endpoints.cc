// SPDX-License-Identifier: Apache-2.0
#include "keelson/controllers/endpoints.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "controllers/endpoints/slice_plan.h"
#include "controllers/endpoints/wanted_endpoints.h"
#include "controllers/service_labels.h"
#include "controllers/service_sync.h"
#include "keelson/controller/events.h"
#include "keelson/controller/owner.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/diff.h"

namespace keelson {
namespace controllers {
namespace {

using core::v1::Endpoints;
using discovery::v1::EndpointSlice;

constexpr char kTriggerTimeAnnotation[] = "endpoints.kubernetes.io/last-change-trigger-time";

struct EndpointsCaches {
  Cache<core::v1::Service> services;
  Cache<core::v1::Pod> pods;
  Cache<core::v1::Node> nodes;
  Cache<Endpoints> endpoints;
  Cache<EndpointSlice> slices;
};

// The key of the Service that a slice of ours belongs to; none for anyone else's.
std::vector<std::string> ServiceOfSlice(const EndpointSlice& slice) {
  const ObjectMeta& metadata = slice.metadata();
  if (LabelOf(metadata, kSliceManagerLabel) != kSliceManager) return {};
  return {Cat(metadata.namespace_(), "/", LabelOf(metadata, kServiceNameLabel))};
}

void StampTriggerTime(absl::Time changed, ObjectMeta& metadata) {
  metadata.mutable_annotations()->erase(kTriggerTimeAnnotation);
  if (changed == absl::InfiniteFuture()) return;
  (*metadata.mutable_annotations())[kTriggerTimeAnnotation] = FormatRfc3339(changed);
}

bool IsUpToDate(const Endpoints& current, const Endpoints& wanted) {
  const auto is_cut = [](const Endpoints& endpoints) {
    return endpoints.metadata().annotations().contains(kOverCapacityAnnotation);
  };
  // The first comparison is quicker, and the second allows for another's packing.
  const auto same = [](const auto& a, const auto& b) { return Equal(a, b); };
  return SameEntries(current.metadata().labels(), wanted.metadata().labels()) &&
         is_cut(current) == is_cut(wanted) &&
         (std::ranges::equal(current.subsets(), wanted.subsets(), same) ||
          EqualSubsets(current.subsets(), wanted.subsets()));
}

// One term of the controller.
class EndpointsKeeper {
 public:
  EndpointsKeeper(const Client& client, const EndpointsCaches& caches,
                  const EndpointsControllerOptions& options)
      : client_(client),
        caches_(caches),
        slice_limit_(options.max_endpoints_per_slice),
        events_(client, kEndpointsManager),
        queue_({.name = "endpoints",
                .workers = options.workers,
                .logger = client.options().logger,
                .metrics = client.options().metrics}),
        slices_by_service_(caches.slices.AddIndex(ServiceOfSlice)),
        members_(caches.services, caches.pods, caches.nodes,
                 [this](const ObjectKey& key) { queue_.Add(key.ToString()); }) {}

  void Run(const Context& ctx) {
    const Subscription to_endpoints = caches_.endpoints.Subscribe(
        [this](const auto& change) { queue_.Add(KeyOf(change.object().metadata()).ToString()); });
    const Subscription to_slices = caches_.slices.Subscribe([this](const auto& change) {
      for (const auto& slice : {change.before, change.after}) {
        if (slice == nullptr) continue;
        for (const std::string& key : ServiceOfSlice(*slice)) queue_.Add(key);
      }
    });
    queue_.Run(ctx, [this](const Context& worker, const std::string& key) -> absl::StatusOr<Next> {
      KEELSON_RETURN_IF_ERROR(Sync(worker, ParseKey(key)));
      return Next::OnChange();
    });
  }

 private:
  absl::Status Sync(const Context& ctx, const ObjectKey& key) {
    const std::optional<ServiceMembers::Selection> selection = members_.Take(key);
    if (!selection) {
      // What a Service without a selector has is its author's to keep.
      return IsNotFound(caches_.services.Get(key).status()) ? CleanUp(ctx, key) : absl::OkStatus();
    }
    absl::Status status = SyncEndpoints(ctx, *selection);
    status.Update(SyncSlices(ctx, *selection));
    if (IsInvalid(status)) {
      events_.Warning(ctx, *selection->service, "FailedToUpdateEndpoint", ToStd(status.message()));
    }
    return IsNamespaceTerminating(status) ? absl::OkStatus() : status;
  }

  absl::Status SyncEndpoints(const Context& ctx, const ServiceMembers::Selection& selection) const {
    Endpoints wanted = WantedEndpoints(selection);
    ObjectMeta& metadata = *wanted.mutable_metadata();
    if (const auto current = FindCached(caches_.endpoints, KeyOf(metadata))) {
      if (IsUpToDate(*current, wanted)) return absl::OkStatus();
      ObjectMeta kept = current->metadata();
      kept.clear_labels();
      kept.mutable_annotations()->erase(kOverCapacityAnnotation);
      kept.MergeFrom(metadata);
      metadata = std::move(kept);
    } else if (selection.service->metadata().has_deletion_timestamp()) {
      return absl::OkStatus();
    }
    StampTriggerTime(selection.changed, metadata);
    KEELSON_ASSIGN_OR_RETURN(const std::string version, Write(ctx, std::move(wanted)));
    CatchUp(ctx, caches_.endpoints, version);
    return absl::OkStatus();
  }

  absl::Status SyncSlices(const Context& ctx, const ServiceMembers::Selection& selection) const {
    const ObjectMeta& owner = selection.service->metadata();
    KEELSON_ASSIGN_OR_RETURN(const auto all, slices_by_service_.Find(KeyOf(owner).ToString()));
    SharedList<EndpointSlice> owned;
    SharedList<EndpointSlice> strays;  // Such as those of an earlier Service of this name.
    for (const auto& slice : all) {
      if (slice->metadata().has_deletion_timestamp()) continue;
      (IsOwnedBy(slice->metadata(), owner) ? owned : strays).push_back(slice);
    }
    SlicePlan plan = PlanSlices(WantedSlices(selection, caches_.nodes), owned, slice_limit_);
    if (owner.has_deletion_timestamp()) {
      // The garbage collector is deleting or orphaning them, and that must not be undone.
      std::erase_if(plan.write, [](const auto& slice) { return slice.metadata().name().empty(); });
    } else {
      plan.remove.insert(plan.remove.end(), strays.begin(), strays.end());
    }
    return CarryOut(ctx, std::move(plan), selection.changed);
  }

  absl::Status CarryOut(const Context& ctx, SlicePlan plan, absl::Time changed) const {
    absl::Status status;
    std::string last_version;
    for (EndpointSlice& slice : plan.write) {
      StampTriggerTime(changed, *slice.mutable_metadata());
      const absl::StatusOr<std::string> version = Write(ctx, std::move(slice));
      status.Update(version.status());
      last_version = version.value_or(last_version);
    }
    if (!last_version.empty()) CatchUp(ctx, caches_.slices, last_version);
    KEELSON_RETURN_IF_ERROR(status);
    for (const auto& slice : plan.remove) status.Update(Remove(ctx, *slice));
    return status;
  }

  // Endpoints that someone else wrote may be waiting for their Service, and slices with no owner
  // were orphaned on purpose.
  absl::Status CleanUp(const Context& ctx, const ObjectKey& key) const {
    const auto endpoints = FindCached(caches_.endpoints, key);
    if (endpoints != nullptr && IsManagedEndpoints(endpoints->metadata())) {
      KEELSON_RETURN_IF_ERROR(Remove(ctx, *endpoints));
    }
    KEELSON_ASSIGN_OR_RETURN(const auto slices, slices_by_service_.Find(key.ToString()));
    for (const auto& slice : slices) {
      if (ControllerOf(slice->metadata()) != nullptr) KEELSON_RETURN_IF_ERROR(Remove(ctx, *slice));
    }
    return absl::OkStatus();
  }

  // Creates or updates, and returns the new resourceVersion.
  template <typename T>
  absl::StatusOr<std::string> Write(const Context& ctx, T object) const {
    const Api<T> api(client_);
    if (object.metadata().resource_version().empty()) {
      KEELSON_ASSIGN_OR_RETURN(const T created, api.Create(ctx, std::move(object)));
      return created.metadata().resource_version();
    }
    KEELSON_ASSIGN_OR_RETURN(const Updated<T> updated, api.Update(ctx, std::move(object)));
    return updated.object.metadata().resource_version();
  }

  template <typename T>
  absl::Status Remove(const Context& ctx, const T& object) const {
    const ObjectMeta& seen = object.metadata();
    if (seen.has_deletion_timestamp()) return absl::OkStatus();
    const DeleteOptions unchanged{.uid = seen.uid(), .resource_version = seen.resource_version()};
    const absl::Status status =
        Api<T>(client_, seen.namespace_()).Delete(ctx, seen.name(), unchanged);
    return IsNotFound(status) ? absl::OkStatus() : status;
  }

  const Client client_;
  const EndpointsCaches caches_;
  const int slice_limit_;
  const EventRecorder events_;
  const WorkQueue queue_;
  const Index<EndpointSlice> slices_by_service_;
  ServiceMembers members_;
};

}  // namespace
}  // namespace controllers

absl::Status AddEndpointsController(Manager& manager, const EndpointsControllerOptions& options) {
  if (options.workers < 1) return absl::InvalidArgumentError("workers must be positive");
  if (options.max_endpoints_per_slice < 1 || options.max_endpoints_per_slice > 1000) {
    return absl::InvalidArgumentError("max_endpoints_per_slice must be from 1 to 1000");
  }
  const controllers::EndpointsCaches caches{
      manager.GetCache<core::v1::Service>(), manager.GetCache<core::v1::Pod>(),
      manager.GetCache<core::v1::Node>(), manager.GetCache<core::v1::Endpoints>(),
      manager.GetCache<discovery::v1::EndpointSlice>()};
  manager.Add("endpoints", [client = manager.client(), caches, options](const Context& ctx) {
    controllers::EndpointsKeeper(client, caches, options).Run(ctx);
    return absl::OkStatus();
  });
  return absl::OkStatus();
}

}  // namespace keelson
