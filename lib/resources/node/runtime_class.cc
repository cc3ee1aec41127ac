// SPDX-License-Identifier: Apache-2.0
#include "base/strings.h"
#include "keelson/api/node/v1/types.pb.h"
#include "keelson/server/resource.h"
#include "resources/core/pod/spec.h"
#include "resources/core/pod/topics.h"
#include "resources/definitions.h"
#include "resources/node_labels.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace {

void ValidateRuntimeScheduling(const node::v1::Scheduling& scheduling, const Field& field) {
  (field / "nodeSelector").Labels(scheduling.node_selector());
  const Field tolerations = field / "tolerations";
  // Kubernetes has the list's name twice in these paths.
  ValidateTolerations(scheduling.tolerations(), tolerations / "tolerations");
  absl::flat_hash_set<std::string> seen;
  tolerations.Each(scheduling.tolerations(),
                   [&seen](const core::v1::Toleration& one, const Field& item) {
                     item.Unique(Cat(Quote(one.key()), " ", Quote(one.operator_()), " ",
                                     Quote(one.value()), " ", Quote(one.effect())),
                                 seen);
                   });
}

void ValidateRuntimeClass(const node::v1::RuntimeClass& runtime, const node::v1::RuntimeClass* old,
                          const Field& root) {
  (root / "handler").Name(runtime.handler(), CheckDnsLabel);
  if (old != nullptr) (root / "handler").Immutable(runtime.handler(), old->handler());
  core::v1::ResourceRequirements overhead;
  *overhead.mutable_limits() = runtime.overhead().pod_fixed();
  ValidateContainerResources(overhead, PodClaims(core::v1::PodSpec()), {}, root / "overhead");
  ValidateRuntimeScheduling(runtime.scheduling(), root / "scheduling");
}

void WarnOfRuntimeClass(const node::v1::RuntimeClass& runtime,
                        const node::v1::RuntimeClass* /*old*/, const rest::Call& call) {
  for (const auto& [key, value] : runtime.scheduling().node_selector()) {
    WarnOfNodeLabel(key, "scheduling.nodeSelector", call);
  }
}

}  // namespace

ResourceDefinition DefineRuntimeClasses() {
  ResourceDefinition classes = Resource<node::v1::RuntimeClass>{
      .style = ResourceStyle::kBuiltin,
      .create_on_update = true,
      .require_version = true,
      .write = {.validate = ValidateRuntimeClass, .warn = WarnOfRuntimeClass},
      .table = {NameColumn(),
                {{"Handler"},
                 [](const node::v1::RuntimeClass& runtime) { return runtime.handler(); }},
                AgeColumn()},
  };
  classes.strategy.qualified_finalizers = false;
  return classes;
}

}  // namespace keelson::resources
