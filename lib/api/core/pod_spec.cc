// SPDX-License-Identifier: Apache-2.0
#include "api/core/pod_spec.h"

#include <limits>

#include "absl/strings/ascii.h"
#include "api/core/pod_topics.h"

namespace keelson::rules {
namespace {

// The other objects that a pod names.
void ValidatePodReferences(const core::v1::PodSpec& spec, const Field& field) {
  const auto validate = [&](std::string_view member, const std::string& name) {
    if (!name.empty()) (field / member).Name(name, CheckDnsSubdomain);
  };
  validate("serviceAccountName", spec.service_account_name());
  validate("nodeName", spec.node_name());
  validate("priorityClassName", spec.priority_class_name());
  if (spec.has_runtime_class_name()) {
    (field / "runtimeClassName").Name(spec.runtime_class_name(), CheckDnsSubdomain);
  }
}

// `pod_name` is empty for a template.
void ValidateAnyPodSpec(const core::v1::PodSpec& spec, std::string_view pod_name,
                        const Field& field) {
  const PodVolumes volumes = ValidatePodVolumes(spec.volumes(), pod_name, field / "volumes");
  ValidatePodContainers(spec, volumes, field);
  ValidatePodResources(spec, field);
  ValidatePodScheduling(spec, field);
  ValidatePodSecurity(spec, field);
  ValidatePodOs(spec, field);
  ValidatePodDns(spec, field);
  ValidatePodReferences(spec, field);
  (field / "restartPolicy").OneOf(spec.restart_policy(), {"Always", "Never", "OnFailure"});
  if (spec.has_active_deadline_seconds()) {
    (field / "activeDeadlineSeconds")
        .Between(spec.active_deadline_seconds(), 1, std::numeric_limits<std::int32_t>::max());
  }
  (field / "readinessGates").Each(spec.readiness_gates(), [](const auto& gate, const Field& at) {
    (at / "conditionType").Name(gate.condition_type(), CheckQualifiedName);
  });
}

void ForbidTokenProjections(const core::v1::Volume& volume, const Field& field) {
  (field / "projected" / "sources")
      .Each(volume.volume_source().projected().sources(), [](const auto& source, const Field& at) {
        if (!source.has_service_account_token()) return;
        (at / "serviceAccountToken").Forbidden("needs the pod to have a serviceAccountName");
      });
}

}  // namespace

void ValidateUnpadded(std::string_view text, const Field& field) {
  if (absl::StripAsciiWhitespace(ToAbsl(text)).size() != text.size()) {
    field.Invalid(text, "must not begin or end with white space");
  }
}

void ValidatePodTemplate(const core::v1::PodTemplateSpec& pod, const Field& field) {
  const StringMap& annotations = pod.metadata().annotations();
  const Field spec = field / "spec";
  (field / "labels").Labels(pod.metadata().labels());
  ValidateAnnotations(annotations, field.path() / "annotations", field.errors());
  ValidatePodAnnotations(annotations, pod.spec(), field / "annotations");
  ValidateAnyPodSpec(pod.spec(), "", spec);
  ValidateProfilesAgree(pod.spec(), annotations, spec);
  if (!pod.spec().ephemeral_containers().empty()) {
    (spec / "ephemeralContainers").Forbidden("a template cannot have ephemeral containers");
  }
}

void ValidatePodSpec(const core::v1::PodSpec& spec, const meta::v1::ObjectMeta& metadata,
                     const Field& field) {
  ValidatePodAnnotations(metadata.annotations(), spec, field.At("metadata.annotations"));
  ValidateAnyPodSpec(spec, metadata.name(), field);
  EachContainer(spec, field, [](const auto& container, const Field& at) {
    ValidateUnpadded(container.image(), at / "image");
  });
  if (spec.service_account_name().empty()) {
    (field / "volumes").Each(spec.volumes(), ForbidTokenProjections);
  }
}

}  // namespace keelson::rules
