// SPDX-License-Identifier: Apache-2.0
#include "api/core/replication_controller.h"

#include "api/core/pod_spec.h"
#include "api/core/workload.h"

namespace keelson::rules {

void DefaultReplicationController(core::v1::ReplicationController& controller) {
  core::v1::ReplicationControllerSpec& spec = *controller.mutable_spec();
  if (!spec.has_template_()) return;
  const StringMap& labels = spec.template_().metadata().labels();
  if (spec.selector().empty()) *spec.mutable_selector() = labels;
  if (controller.metadata().labels().empty()) {
    *controller.mutable_metadata()->mutable_labels() = labels;
  }
  DefaultPodTemplate(*spec.mutable_template_());
}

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

}  // namespace keelson::rules
