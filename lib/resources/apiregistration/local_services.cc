// SPDX-License-Identifier: Apache-2.0
#include "resources/apiregistration/local_services.h"

#include <string>
#include <utility>

#include "base/random.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/encoding.h"
#include "keelson/server/default_objects.h"

namespace keelson::resources {
namespace {

constexpr const char* kAutomanagedLabel = "kube-aggregator.kubernetes.io/automanaged";

APIService ManagedApiService(const Registration& registration, const char* how) {
  APIService service;
  service.mutable_metadata()->set_name(
      Cat(registration.name.version, ".", registration.name.group));
  (*service.mutable_metadata()->mutable_labels())[kAutomanagedLabel] = how;
  service.mutable_spec()->set_group(registration.name.group);
  service.mutable_spec()->set_version(registration.name.version);
  service.mutable_spec()->set_group_priority_minimum(registration.group_priority);
  service.mutable_spec()->set_version_priority(registration.version_priority);
  return service;
}

bool IsManaged(const APIService& service, const char* how) {
  const StringMap& labels = service.metadata().labels();
  const auto found = labels.find(kAutomanagedLabel);
  return found != labels.end() && found->second == how;
}

}  // namespace

const std::vector<Registration>& BuiltinRegistrations() {
  static const auto* const kAll = new std::vector<Registration>{
      {{"", "v1"}, 18000, 1},
      {{"apiregistration.k8s.io", "v1"}, 18000, 15},
      {{"apps", "v1"}, 17800, 15},
      {{"events.k8s.io", "v1"}, 17750, 15},
      {{"authentication.k8s.io", "v1"}, 17700, 15},
      {{"authorization.k8s.io", "v1"}, 17600, 15},
      {{"autoscaling", "v2"}, 17500, 30},
      {{"autoscaling", "v1"}, 17500, 15},
      {{"batch", "v1"}, 17400, 15},
      {{"certificates.k8s.io", "v1"}, 17300, 15},
      {{"networking.k8s.io", "v1"}, 17200, 15},
      {{"policy", "v1"}, 17100, 15},
      {{"rbac.authorization.k8s.io", "v1"}, 17000, 15},
      {{"storage.k8s.io", "v1"}, 16800, 15},
      {{"admissionregistration.k8s.io", "v1"}, 16700, 15},
      {{"apiextensions.k8s.io", "v1"}, 16700, 15},
      {{"scheduling.k8s.io", "v1"}, 16600, 15},
      {{"coordination.k8s.io", "v1"}, 16500, 15},
      {{"node.k8s.io", "v1"}, 16300, 15},
      {{"discovery.k8s.io", "v1"}, 16200, 15},
      {{"resource.k8s.io", "v1"}, 16200, 21},
      {{"flowcontrol.apiserver.k8s.io", "v1"}, 16100, 21},
  };
  return *kAll;
}

absl::Status InstallBuiltinApiServices(const Context& ctx, const RegistryOptions& options) {
  const Kind& kind = KindOf<APIService>();
  KEELSON_ASSIGN_OR_RETURN(const StoredDefaults stored,
                           ReadStoredDefaults(ctx, options, kind, /*under_group=*/true));
  const absl::Time now = options.clock->Now();
  std::vector<MissingObject> missing;
  for (const Registration& registration : BuiltinRegistrations()) {
    const std::string name = Cat(registration.name.version, ".", registration.name.group);
    if (registration.name.group == kind.gvk.group || !stored.Lacks(name)) continue;
    APIService service = ManagedApiService(registration, "onstart");
    service.mutable_metadata()->set_uid(RandomUid());
    *service.mutable_metadata()->mutable_creation_timestamp() = MakeTime(now);
    SetAvailability(LocalAvailability(), now, service);
    KEELSON_ASSIGN_OR_RETURN(std::string value, Encode(Object(std::move(service)), Format::kJson));
    missing.push_back({stored.prefix + name, std::move(value)});
  }
  return StoreMissing(ctx, *options.storage, std::move(missing));
}

APIService CustomApiService(const GroupVersion& name) { return ManagedApiService({name}, "true"); }

bool IsManagedOnStart(const APIService& service) { return IsManaged(service, "onstart"); }

bool IsManagedForCrds(const APIService& service) { return IsManaged(service, "true"); }

}  // namespace keelson::resources
