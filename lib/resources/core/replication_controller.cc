// SPDX-License-Identifier: Apache-2.0
#include "base/strings.h"
#include "keelson/api/core/v1/replication_controller.pb.h"
#include "resources/cells.h"
#include "resources/core/pod/spec.h"
#include "resources/vocabulary.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

void ValidateReplicationController(const core::v1::ReplicationController& controller,
                                   const core::v1::ReplicationController* old, const Field& root) {
  const core::v1::ReplicationControllerSpec& spec = controller.spec();
  if (!spec.has_template_()) return;
  const core::v1::PodTemplateSpec& pod = spec.template_();
  if (!LabelSelector::Equal(spec.selector()).Matches(pod.metadata().labels())) {
    ValidateSelected(nullptr, pod, root / "spec");
  }
  ValidatePodTemplate(pod, StoredTemplate(old), root / "spec" / "template");
  ValidateLongRunning(pod, "ReplicationController", root / "spec");
}

}  // namespace

ResourceDefinition DefineReplicationControllers() {
  using T = core::v1::ReplicationController;
  ResourceDefinition resource = Resource<T>{
      .fields = {{"status.replicas", [](const T& rc) { return Cat(rc.status().replicas()); }}},
      .style = ResourceStyle::kBuiltin,
      .stored_under = "controllers",
      .raises_generation = SpecChanged<T>,
      .write = {.prepare = DropDisabledPodFields<T>,
                .validate = ValidateReplicationController,
                .warn = WarnOfNameAndPods<T>},
      .status = {.validate = ValidateReplicaSetStatus<T>},
      .table =
          ReplicaTable<T>([](const T& rc) -> Value { return FormatLabels(rc.spec().selector()); }),
  };
  resource.strategy.deletion.dependents = rest::DeleteRules::Dependents::kOrphan;
  return resource;
}

absl::Status AddReplicationControllers(Catalog& catalog) {
  using T = core::v1::ReplicationController;
  return AddScalable(catalog, DefineReplicationControllers(),
                     [](const Object& object) -> absl::StatusOr<std::string> {
                       return LabelSelector::Equal(object.As<T>().spec().selector()).ToString();
                     });
}

}  // namespace keelson::resources
