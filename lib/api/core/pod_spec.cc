// SPDX-License-Identifier: Apache-2.0
#include "api/core/pod_spec.h"

#include "api/core/pod_topics.h"

namespace keelson::rules {

void ValidatePodTemplate(const core::v1::PodTemplateSpec& pod, const Field& field) {
  (field / "labels").Labels(pod.metadata().labels());
  ValidateAnnotations(pod.metadata().annotations(), field.path() / "annotations", field.errors());
  ValidatePodScheduling(pod.spec(), field / "spec");
}

void ValidatePodSpec(const core::v1::PodSpec& spec, const meta::v1::ObjectMeta&,
                     const Field& field) {
  ValidatePodScheduling(spec, field);
}

}  // namespace keelson::rules
