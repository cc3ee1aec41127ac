// SPDX-License-Identifier: Apache-2.0
#include "resources/workload.h"

#include "absl/strings/str_join.h"
#include "api/core/pod_spec.h"
#include "keelson/base/status_macros.h"
#include "resources/scale.h"

namespace keelson::resources {

absl::Status AddScalable(Catalog& catalog, ResourceDefinition definition,
                         absl::StatusOr<std::string> (*selector)(const Object&)) {
  const GroupKind kind = definition.kind.gvk.group_kind();
  KEELSON_RETURN_IF_ERROR(catalog.Add(std::move(definition)));
  catalog.assembly().routes.push_back(MakeScaleRoute(catalog.Find(kind), {.selector = selector}));
  return absl::OkStatus();
}

void WarnOfWorkloadName(const ObjectMeta& metadata, const rest::Call& call) {
  if (CheckDnsLabel(metadata.name()).empty()) return;
  call.Warn(
      "metadata.name: becomes part of pods' names and host names, so it should be a DNS label");
}

void WarnOfTemplate(const core::v1::PodTemplateSpec& pod, const FieldPath& path,
                    const rest::Call& call) {
  for (std::string& warning : rules::WarnAboutPodSpec(pod.spec(), pod.metadata(), path))
    call.Warn(std::move(warning));
}

std::string JoinContainerNames(const core::v1::PodTemplateSpec& pod) {
  return absl::StrJoin(pod.spec().containers(), ",",
                       [](std::string* out, const auto& one) { out->append(one.name()); });
}

std::string JoinImages(const core::v1::PodTemplateSpec& pod) {
  return absl::StrJoin(pod.spec().containers(), ",",
                       [](std::string* out, const auto& one) { out->append(one.image()); });
}

}  // namespace keelson::resources
