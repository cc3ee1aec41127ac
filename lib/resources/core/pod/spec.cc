// SPDX-License-Identifier: Apache-2.0
#include "resources/core/pod/spec.h"

#include <limits>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "resources/core/pod/topics.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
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
                        const PodExcuses& excuses, const Field& field) {
  const PodVolumes volumes =
      ValidatePodVolumes(spec.volumes(), pod_name, excuses, field / "volumes");
  ValidatePodContainers(spec, volumes, excuses, field);
  ValidateGatedFields(spec, field);
  ValidatePodResources(spec, excuses, field);
  ValidatePodScheduling(spec, excuses, field);
  ValidatePodSecurity(spec, excuses, field);
  ValidatePodOs(spec, field);
  ValidatePodDns(spec, field);
  ValidatePodReferences(spec, field);
  (field / "restartPolicy").OneOf(spec.restart_policy(), {"Always", "OnFailure", "Never"});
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
        (at / "serviceAccountToken")
            .Forbidden("must not be specified when serviceAccountName is not set");
      });
}

// A Pod or a template, or null.
template <typename T>
PodExcuses ExcusesOfStored(const T* old) {
  return old != nullptr ? ExcusesOf(old->spec(), old->metadata().annotations()) : PodExcuses();
}

void ValidateTemplateMetadata(const core::v1::PodTemplateSpec& pod, const PodExcuses& excuses,
                              const Field& field) {
  const StringMap& annotations = pod.metadata().annotations();
  (field / "labels").Labels(pod.metadata().labels());
  ValidateAnnotations(annotations, field.path() / "annotations", field.errors());
  ValidatePodAnnotations(annotations, pod.spec(), excuses, field / "annotations");
}

}  // namespace

void ValidateUnpadded(std::string_view text, std::string_view detail, const Field& field) {
  if (absl::StripAsciiWhitespace(ToAbsl(text)).size() != text.size()) {
    field.Invalid(text, detail);
  }
}

void ValidatePodTemplateMetadata(const core::v1::PodTemplateSpec& pod,
                                 const core::v1::PodTemplateSpec* old, const Field& field) {
  ValidateTemplateMetadata(pod, ExcusesOfStored(old), field);
}

void ValidatePodTemplate(const core::v1::PodTemplateSpec& pod, const core::v1::PodTemplateSpec* old,
                         const Field& field) {
  const PodExcuses excuses = ExcusesOfStored(old);
  const Field spec = field / "spec";
  ValidateTemplateMetadata(pod, excuses, field);
  ValidateAnyPodSpec(pod.spec(), "", excuses, spec);
  ValidateProfilesAgree(pod.spec(), pod.metadata().annotations(), spec);
  if (!pod.spec().ephemeral_containers().empty()) {
    (spec / "ephemeralContainers").Forbidden("ephemeral containers not allowed in pod template");
  }
}

void ValidatePodSpec(const core::v1::Pod& pod, const core::v1::Pod* old, const Field& field) {
  const core::v1::PodSpec& spec = pod.spec();
  const PodExcuses excuses = ExcusesOfStored(old);
  ValidatePodAnnotations(pod.metadata().annotations(), spec, excuses,
                         field.At("metadata.annotations"));
  ValidateAnyPodSpec(spec, pod.metadata().name(), excuses, field);
  EachContainer(spec, field, [](const auto& container, const Field& at) {
    ValidateUnpadded(container.image(), "must not have leading or trailing whitespace",
                     at / "image");
  });
  if (spec.service_account_name().empty()) {
    (field / "volumes").Each(spec.volumes(), ForbidTokenProjections);
  }
}

}  // namespace keelson::resources
