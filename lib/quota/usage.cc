// SPDX-License-Identifier: Apache-2.0
#include "keelson/quota/usage.h"

#include <algorithm>

#include "base/strings.h"
#include "keelson/api/core/claim.h"
#include "keelson/api/core/pod.h"
#include "keelson/api/core/service.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/api/resource/v1/types.pb.h"
#include "keelson/meta/time.h"
#include "keelson/rules/field.h"
#include "keelson/rules/names.h"
#include "quota/pod_usage.h"

namespace keelson::quota {
namespace {

constexpr std::string_view kCountPrefix = "count/";
constexpr std::string_view kStorageClassInfix = ".storageclass.storage.k8s.io/";
constexpr std::string_view kDeviceClassSuffix = ".deviceclass.resource.k8s.io/devices";
// A request for all of a class's devices is charged the most that one claim can be given.
constexpr std::int64_t kMostDevicesOfClaim = 32;

// The resources that a quota also counts under their bare names. Pods are not: "pods" leaves out
// those that have finished.
bool IsCountedByBareName(std::string_view plural) {
  return rules::IsAnyOf(plural, {"configmaps", "persistentvolumeclaims", "replicationcontrollers",
                                 "resourcequotas", "secrets", "services"});
}

// Events are free, and reviews and bindings are not stored.
bool IsNeverCounted(const GroupResource& resource) {
  if (resource.group.empty()) return rules::IsAnyOf(resource.resource, {"bindings", "events"});
  return rules::IsAnyOf(resource.group, {"authorization.k8s.io", "events.k8s.io"});
}

bool IsOfPods(std::string_view name) {
  if (name == "pods" || name.starts_with("hugepages-") || name.starts_with("requests.hugepages-")) {
    return true;
  }
  if (name.starts_with("requests.") && !rules::IsNativeResource(name)) return true;
  if (name.starts_with("requests.") || name.starts_with("limits.")) {
    name.remove_prefix(name.find('.') + 1);
  }
  return rules::IsAnyOf(name, {"cpu", "memory", "ephemeral-storage"});
}

bool IsOfClaims(std::string_view name) {
  const std::size_t infix = name.find(kStorageClassInfix);
  if (infix != std::string_view::npos) name.remove_prefix(infix + kStorageClassInfix.size());
  return name == "requests.storage" || name == "persistentvolumeclaims";
}

void AddServiceUsage(const core::v1::ServiceSpec& spec, Amounts& usage) {
  const bool balanced = api::IsLoadBalancer(spec);
  std::int64_t node_ports = api::MayHaveNodePorts(spec) ? spec.ports_size() : 0;
  if (balanced && spec.has_allocate_load_balancer_node_ports() &&
      !spec.allocate_load_balancer_node_ports()) {
    node_ports =
        std::ranges::count_if(spec.ports(), [](const auto& port) { return port.node_port() != 0; });
  }
  usage["services.loadbalancers"] = Quantity(balanced ? 1 : 0);
  usage["services.nodeports"] = Quantity(node_ports);
}

void AddClaimUsage(const core::v1::PersistentVolumeClaim& claim, Amounts& usage) {
  // A claim whose growth was called off keeps what it was given.
  const Quantity size = std::max(api::StorageIn(claim.spec().resources().requests()),
                                 api::StorageIn(claim.status().allocated_resources()))
                            .RoundedUp(0);
  usage["requests.storage"] = size;
  const std::string_view storage_class = api::ClassOf(claim).value_or("");
  if (storage_class.empty()) return;
  usage[Cat(storage_class, kStorageClassInfix, "persistentvolumeclaims")] = Quantity(1);
  usage[Cat(storage_class, kStorageClassInfix, "requests.storage")] = size;
}

void AddDeviceUsage(const resource::v1::ResourceClaim& claim, Amounts& usage) {
  for (const resource::v1::DeviceRequest& request : claim.spec().devices().requests()) {
    // Any one of the alternatives may be chosen.
    std::map<std::string, std::int64_t> most;
    const auto consider = [&most](const auto& choice) {
      std::int64_t& devices = most[choice.device_class_name()];
      devices = std::max<std::int64_t>(
          devices, choice.allocation_mode() == "All" ? kMostDevicesOfClaim : choice.count());
    };
    if (request.has_exactly()) consider(request.exactly());
    for (const auto& alternative : request.first_available()) consider(alternative);
    for (const auto& [name, devices] : most)
      usage[Cat(name, kDeviceClassSuffix)] += Quantity(devices);
  }
}

}  // namespace

std::optional<GroupResource> ConsumerOf(std::string_view name) {
  if (name.starts_with(kCountPrefix)) {
    name.remove_prefix(kCountPrefix.size());
    const std::size_t dot = name.find('.');
    GroupResource counted{std::string(dot == std::string_view::npos ? "" : name.substr(dot + 1)),
                          std::string(name.substr(0, dot))};
    if (IsNeverCounted(counted)) return std::nullopt;
    return counted;
  }
  if (IsCountedByBareName(name)) return GroupResource{"", std::string(name)};
  if (name == "services.loadbalancers" || name == "services.nodeports") {
    return GroupResource{"", "services"};
  }
  if (IsOfClaims(name)) return GroupResource{"", "persistentvolumeclaims"};
  if (name.ends_with(kDeviceClassSuffix)) return GroupResource{"resource.k8s.io", "resourceclaims"};
  if (IsOfPods(name)) return GroupResource{"", "pods"};
  return std::nullopt;
}

const Kind* MeasuredKind(const GroupResource& resource) {
  for (const Kind* kind :
       {&KindOf<core::v1::Pod>(), &KindOf<core::v1::Service>(),
        &KindOf<core::v1::PersistentVolumeClaim>(), &KindOf<resource::v1::ResourceClaim>()}) {
    if (kind->plural == resource.resource && kind->gvk.group == resource.group) return kind;
  }
  return nullptr;
}

Amounts UsageOf(const GroupResource& resource, const Object& object, absl::Time now) {
  Amounts usage;
  usage[Cat(kCountPrefix, resource.ToString())] = Quantity(1);
  if (resource.group.empty() && IsCountedByBareName(resource.resource)) {
    usage[resource.resource] = Quantity(1);
  }
  if (const auto* pod = object.TryAs<core::v1::Pod>()) {
    if (!api::HasFinished(pod->status()) && now < UsageEnds(object)) AddPodUsage(*pod, usage);
  } else if (const auto* service = object.TryAs<core::v1::Service>()) {
    AddServiceUsage(service->spec(), usage);
  } else if (const auto* claim = object.TryAs<core::v1::PersistentVolumeClaim>()) {
    AddClaimUsage(*claim, usage);
  } else if (const auto* devices = object.TryAs<resource::v1::ResourceClaim>()) {
    AddDeviceUsage(*devices, usage);
  }
  return usage;
}

// A pod on a lost node may never go, and must not keep its replacement out.
absl::Time UsageEnds(const Object& object) {
  const auto* pod = object.TryAs<core::v1::Pod>();
  if (pod == nullptr || !pod->metadata().has_deletion_timestamp() ||
      !pod->metadata().has_deletion_grace_period_seconds()) {
    return absl::InfiniteFuture();
  }
  return ToTime(pod->metadata().deletion_timestamp()) +
         absl::Seconds(pod->metadata().deletion_grace_period_seconds());
}

}  // namespace keelson::quota
