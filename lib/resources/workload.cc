// SPDX-License-Identifier: Apache-2.0
#include "resources/workload.h"

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/crd/scale.h"

namespace keelson::resources {

absl::Status AddScalable(Catalog& catalog, ResourceDefinition definition,
                         absl::StatusOr<std::string> (*selector)(const Object&)) {
  const GroupKind kind = definition.kind.gvk.group_kind();
  KEELSON_RETURN_IF_ERROR(catalog.Add(std::move(definition)));
  catalog.assembly().routes.push_back(MakeScaleRoute(catalog.Find(kind), {.selector = selector}));
  return absl::OkStatus();
}

void WarnOfHostName(const ObjectMeta& metadata, std::string_view use, const rest::Call& call) {
  std::string problems;
  for (const std::string_view problem : CheckDnsLabel(metadata.name())) {
    Append(problems, problems.empty() ? "" : " ", problem);
  }
  if (problems.empty()) return;
  call.Warn(Cat("metadata.name: this is used in ", use,
                ", which can result in surprising behavior; a DNS label is recommended: [",
                problems, "]"));
}

void WarnOfWorkloadName(const ObjectMeta& metadata, const rest::Call& call) {
  WarnOfHostName(metadata, "Pod names and hostnames", call);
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
