// SPDX-License-Identifier: Apache-2.0
//
// The health of the storage, the scheduler and the controller manager. kube-apiserver probes the
// last two on its own machine; this dials nothing, and goes by their Leases.
#include <array>
#include <utility>

#include "base/strings.h"
#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/api/core/v1/cluster.pb.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/time.h"
#include "keelson/server/lookup.h"
#include "keelson/server/resource.h"
#include "resources/core/core.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

using core::v1::ComponentCondition;
using core::v1::ComponentStatus;

// Whatever the storage is, for that is the name which clients look for.
constexpr std::string_view kStorageComponent = "etcd-0";
constexpr std::array<std::string_view, 3> kComponents = {"controller-manager", kStorageComponent,
                                                         "scheduler"};
// Held by the server that runs the built-in controllers for a shared storage.
constexpr char kOwnControllersLease[] = "keelson-controllers";

ComponentCondition Health(bool healthy, std::string message) {
  ComponentCondition condition;
  condition.set_type("Healthy");
  condition.set_status(healthy ? "True" : "False");
  condition.set_message(std::move(message));
  return condition;
}

bool IsHeld(const coordination::v1::LeaseSpec& lease, absl::Time now) {
  return !lease.holder_identity().empty() &&
         ToTime(lease.renew_time()) + absl::Seconds(lease.lease_duration_seconds()) > now;
}

class ComponentStatuses final : public rest::Getter, public rest::Lister {
 public:
  explicit ComponentStatuses(const Catalog& catalog)
      : storage_(catalog.assembly().registry.options().storage),
        clock_(catalog.assembly().registry.options().clock),
        runs_controllers_(catalog.options().runs_controllers),
        leases_(catalog.Find<coordination::v1::Lease>()) {}

  const Kind& kind() const override { return KindOf<ComponentStatus>(); }

  absl::StatusOr<SharedObject> Get(const rest::Call& call, const rest::GetOptions&) override {
    if (!Contains(kComponents, call.name)) {
      return NotFoundError({"", "componentstatus"}, call.name);
    }
    return Report(call.ctx, call.name);
  }

  absl::StatusOr<rest::ListResult> List(const rest::Call& call,
                                        const rest::ListOptions& options) override {
    for (const FieldSelector::Requirement& term : options.fields.requirements()) {
      if (IsAnyOf(term.field, {"metadata.name", "metadata.namespace"})) continue;
      return BadRequestError(Cat(Quote(term.field),
                                 R"( is not a known field selector: only "metadata.name", )",
                                 R"("metadata.namespace")"));
    }
    rest::ListResult list;
    if (!options.labels.Matches(StringMap())) return list;
    for (const std::string_view name : kComponents) {
      const auto field = [name](std::string_view path) {
        return path == "metadata.name" ? std::optional(name) : std::nullopt;
      };
      if (options.fields.Matches(field)) list.items.push_back(Report(call.ctx, name));
    }
    return list;
  }

 private:
  SharedObject Report(const Context& ctx, std::string_view name) {
    const Context probe = ctx.WithTimeout(absl::Seconds(2));
    ComponentStatus status;
    status.mutable_metadata()->set_name(std::string(name));
    *status.add_conditions() =
        name == kStorageComponent ? StorageHealth(probe) : ProgramHealth(probe, Cat("kube-", name));
    return SharedObject(Object(std::move(status)));
  }

  ComponentCondition StorageHealth(const Context& ctx) const {
    const absl::Status health = storage_->CheckHealth(ctx);
    return Health(health.ok(), health.ok() ? "ok" : std::string(health.message()));
  }

  ComponentCondition ProgramHealth(const Context& ctx, const std::string& program) {
    if (runs_controllers_) return Health(true, "ok");
    for (const std::string& name : {program, std::string(kOwnControllersLease)}) {
      const auto lease = leases_.Find(ctx, {"kube-system", name}, Lookup::kCurrent);
      if (!lease.ok()) {
        ComponentCondition unknown = Health(false, "cannot read its Lease");
        unknown.set_status("Unknown");
        unknown.set_error(std::string(lease.status().message()));
        return unknown;
      }
      if (*lease && IsHeld((*lease)->As<coordination::v1::Lease>().spec(), clock_->Now())) {
        return Health(true, "ok");
      }
    }
    return Health(false, Cat("nothing holds the Lease kube-system/", program));
  }

  const std::shared_ptr<Storage> storage_;
  const std::shared_ptr<Clock> clock_;
  const bool runs_controllers_;
  Lookup leases_;
};

rest::Table ComponentTable() {
  const ResourceDefinition definition = Resource<ComponentStatus>{
      .style = ResourceStyle::kBuiltin,
      .table = {NameColumn(),
                {{"Status"},
                 [](const ComponentStatus& s) {
                   return s.conditions(0).status() == "True" ? "Healthy" : "Unhealthy";
                 }},
                {{"Message"}, [](const ComponentStatus& s) { return s.conditions(0).message(); }},
                {{"Error"}, [](const ComponentStatus& s) { return s.conditions(0).error(); }}},
  };
  return definition.table;
}

}  // namespace

absl::Status AddComponentStatuses(Catalog& catalog) {
  catalog.assembly().routes.push_back(
      {.resource = KindOf<ComponentStatus>(),
       .service = std::make_shared<ComponentStatuses>(catalog),
       .table = ComponentTable(),
       .deprecation_warning = "v1 ComponentStatus is deprecated in v1.19+"});
  return absl::OkStatus();
}

}  // namespace keelson::resources
