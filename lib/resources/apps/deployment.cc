// SPDX-License-Identifier: Apache-2.0
#include "api/apps/apps.h"
#include "resources/workload.h"

namespace keelson::resources {

absl::Status AddDeployments(Catalog& catalog) {
  using T = apps::v1::Deployment;
  Builtin<T> resource;
  resource
      .Prepare(DropDisabledPodFields<T>)
      // The annotations count because they are copied to the replica sets.
      .Generation([](const T& now, const T& old) {
        return !Equal(now.spec(), old.spec()) ||
               !rules::Same(now.metadata().annotations(), old.metadata().annotations());
      })
      .Validate(rules::ValidateDeployment, WarnOfNameAndPods<T>)
      .Status(rules::ValidateDeploymentStatus, DropTerminatingReplicas<T>)
      .Name()
      .Column(Text("Ready"), ReadyCell<T>)
      .Column(Text("Up-to-date"), [](const T& d) -> Value { return d.status().updated_replicas(); })
      .Column(Text("Available"),
              [](const T& d) -> Value { return d.status().available_replicas(); })
      .Age()
      .Column(Wide("Containers"), ContainersCell<T>)
      .Column(Wide("Images"), ImagesCell<T>)
      .Column(Wide("Selector"), SelectorCell<T>);
  resource.definition().status->metadata = StatusRules::Metadata::kLabelsIgnored;
  return AddScalable(catalog, resource, SelectorText<T>);
}

}  // namespace keelson::resources
