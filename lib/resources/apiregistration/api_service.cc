// SPDX-License-Identifier: Apache-2.0
#include "resources/apiregistration/api_service.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/time.h"
#include "keelson/patch/apply.h"
#include "keelson/server/resource.h"
#include "resources/apiregistration/local_services.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using apiregistration::v1::APIServiceCondition;
using apiregistration::v1::APIServiceSpec;

constexpr const char* kAvailableCondition = "Available";

const APIServiceCondition* FindAvailable(const APIService& service) {
  const auto& conditions = service.status().conditions();
  const auto found = std::ranges::find(conditions, kAvailableCondition, &APIServiceCondition::type);
  return found != conditions.end() ? &*found : nullptr;
}

void PrepareApiService(APIService& service, const APIService* old) {
  if (old != nullptr || service.spec().has_service()) return;
  SetAvailability(LocalAvailability(), ToTime(service.metadata().creation_timestamp()), service);
}

void ValidateApiServiceName(const APIService& service, const Field& metadata) {
  const std::string required = Cat(service.spec().version(), ".", service.spec().group());
  const auto check = [&](const std::string& name, const Field& field) {
    if (name == required || name.empty() || !CheckPathSegmentName(name).empty()) return;
    field.Invalid(name, Cat("must be `spec.version+\".\"+spec.group`: ", Quote(required)));
  };
  check(service.metadata().generate_name(), metadata / "generateName");
  check(service.metadata().name(), metadata / "name");
}

void ValidatePriority(int priority, int max, const Field& field) {
  if (priority > 0 && priority <= max) return;
  field.Invalid(priority, Cat("must be positive and less than ", max));
}

void ValidateApiServiceBackend(const APIServiceSpec& spec, const Field& field) {
  const Field insecure = field / "insecureSkipTLSVerify";
  if (!spec.has_service()) {
    if (!spec.ca_bundle().empty()) {
      (field / "caBundle")
          .Invalid(Cat(spec.ca_bundle().size(), " bytes"),
                   "local APIServices may not have a caBundle");
    }
    if (spec.insecure_skip_tls_verify()) {
      insecure.Invalid(true, "local APIServices may not have insecureSkipTLSVerify");
    }
    return;
  }
  if (const int port = spec.service().port(); port < 1 || port > 65535) {
    (field / "service" / "port")
        .Invalid(port, "port is not valid: must be between 1 and 65535, inclusive");
  }
  if (spec.insecure_skip_tls_verify() && !spec.ca_bundle().empty()) {
    insecure.Invalid(true, "may not be true if caBundle is present");
  }
}

void ValidateApiService(const APIService& service, const APIService* /*old*/, const Field& root) {
  ValidateApiServiceName(service, root / "metadata");
  const APIServiceSpec& spec = service.spec();
  const Field field = root / "spec";
  if (!spec.group().empty()) {
    (field / "group").Name(spec.group(), CheckDnsSubdomain);
  } else if (spec.version() != "v1") {
    (field / "group").Required("only v1 may have an empty group");
  }
  (field / "version").Name(spec.version(), CheckDns1035Label);
  ValidatePriority(spec.group_priority_minimum(), 20000, field / "groupPriorityMinimum");
  ValidatePriority(spec.version_priority(), 1000, field / "versionPriority");
  ValidateApiServiceBackend(spec, field);
}

void ValidateApiServiceStatus(const APIService& service, const APIService* /*old*/,
                              const Field& root) {
  (root / "status" / "conditions")
      .Each(service.status().conditions(), [](const auto& condition, const Field& field) {
        (field / "status").OneOf(condition.status(), {"True", "False", "Unknown"});
      });
}

Value ServiceCell(const APIService& service) {
  if (!service.spec().has_service()) return "Local";
  return Cat(service.spec().service().namespace_(), "/", service.spec().service().name());
}

Value AvailableCell(const APIService& service) {
  const APIServiceCondition* condition = FindAvailable(service);
  if (condition == nullptr) return "Unknown";
  if (condition->status() == "True" || condition->reason().empty()) return condition->status();
  return Cat(condition->status(), " (", condition->reason(), ")");
}

}  // namespace

Availability LocalAvailability() {
  return {true, "Local", "Local APIServices are always available"};
}

Availability AvailabilityOf(const APIService& service) {
  const APIServiceCondition* condition = FindAvailable(service);
  if (condition == nullptr) return {};
  return {condition->status() == "True", condition->reason(), condition->message()};
}

void SetAvailability(const Availability& availability, absl::Time now, APIService& service) {
  auto& conditions = *service.mutable_status()->mutable_conditions();
  const auto found = std::ranges::find(conditions, kAvailableCondition, &APIServiceCondition::type);
  APIServiceCondition& condition = found != conditions.end() ? *found : *conditions.Add();
  const char* status = availability.available ? "True" : "False";
  if (condition.status() != status) *condition.mutable_last_transition_time() = MakeTime(now);
  condition.set_type(kAvailableCondition);
  condition.set_status(status);
  condition.set_reason(availability.reason);
  condition.set_message(availability.message);
}

absl::Status ReportAvailability(const Context& ctx, const Store& store, const APIService& checked,
                                const Availability& found, absl::Time now,
                                absl::FunctionRef<bool(const Availability&)> replaces) {
  const auto mutate = [&](const Object* current) -> absl::StatusOr<Object> {
    APIService service = current->As<APIService>();
    if (service.metadata().uid() != checked.metadata().uid() ||
        !Equal(service.spec(), checked.spec()) || !replaces(AvailabilityOf(service))) {
      return *current;
    }
    SetAvailability(found, now, service);
    Object object(std::move(service));
    RecordUpdate(KindOf<APIService>(), current, object,
                 {.name = "kube-apiserver", .subresource = "status", .time = now});
    return object;
  };
  const absl::Status status =
      store.MakeSubresource({.self_contained = true})
          ->Update(SystemCall(ctx, "", checked.metadata().name()), mutate, {})
          .status();
  return IsNotFound(status) ? absl::OkStatus() : status;
}

ResourceDefinition DefineApiServices() {
  ResourceDefinition definition = Resource<APIService>{
      .style = ResourceStyle::kBuiltin,
      .names = CheckPathSegmentName,
      .require_version = true,
      .write = {.prepare = PrepareApiService, .validate = ValidateApiService},
      .status = {.validate = ValidateApiServiceStatus},
      .table = {NameColumn(),
                {{"Service"}, ServiceCell},
                {{"Available"}, AvailableCell},
                AgeColumn()},
  };
  definition.status->metadata = StatusRules::Metadata::kIgnored;
  definition.strategy.qualified_finalizers = false;
  definition.strategy.storage.json = true;
  return definition;
}

absl::Status AddApiServices(Catalog& catalog) {
  KEELSON_RETURN_IF_ERROR(catalog.Add(DefineApiServices()));
  Assembly& assembly = catalog.assembly();
  assembly.startup.push_back(
      {"built-in API services",
       [options = assembly.registry.options()](const Context& ctx, const auto&) {
         return InstallBuiltinApiServices(ctx, options);
       },
       /*can_wait_for_room=*/true});
  return absl::OkStatus();
}

}  // namespace keelson::resources
