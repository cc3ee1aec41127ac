// SPDX-License-Identifier: Apache-2.0
#include "api/apps/apps.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

// The annotations count because they are copied to the replica sets.
bool DeploymentChanged(const apps::v1::Deployment& now, const apps::v1::Deployment& old) {
  return SpecChanged(now, old) ||
         !rules::Same(now.metadata().annotations(), old.metadata().annotations());
}

}  // namespace

absl::Status AddDeployments(Catalog& catalog) {
  using T = apps::v1::Deployment;
  ResourceDefinition resource = Resource<T>{
      .style = ResourceStyle::kBuiltin,
      .raises_generation = DeploymentChanged,
      .write = {.prepare = DropDisabledPodFields<T>,
                .validate = rules::ValidateDeployment,
                .warn = WarnOfNameAndPods<T>},
      .status = {.prepare = DropTerminatingReplicas<T>,
                 .validate = rules::ValidateDeploymentStatus},
      .table = {NameColumn(),
                {{"Ready"}, ReadyCell<T>},
                {{"Up-to-date"}, [](const T& d) { return d.status().updated_replicas(); }},
                {{"Available"}, [](const T& d) { return d.status().available_replicas(); }},
                AgeColumn(),
                {Wide("Containers"), ContainersCell<T>},
                {Wide("Images"), ImagesCell<T>},
                {Wide("Selector"), SelectorCell<T>}},
  };
  resource.status->metadata = StatusRules::Metadata::kLabelsIgnored;
  return AddScalable(catalog, std::move(resource), SelectorText<T>);
}

}  // namespace keelson::resources
