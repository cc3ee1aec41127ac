// SPDX-License-Identifier: Apache-2.0
#include "api/apps/apps.h"
#include "api/core/pod_spec.h"
#include "api/core/workload.h"
#include "keelson/meta/int_or_string.h"
#include "keelson/rules/selector.h"

namespace keelson::rules {
namespace {

// An update either takes a node's pod away first, or starts its successor first.
void ValidateDaemonRollout(const apps::v1::RollingUpdateDaemonSet& limits, const Field& field) {
  const Field unavailable = field / "maxUnavailable";
  const Field surge = field / "maxSurge";
  unavailable.CountOrPercent(limits.max_unavailable(), /*capped=*/true);
  surge.CountOrPercent(limits.max_surge(), /*capped=*/true);
  const bool surges = !IsZeroCount(limits.max_surge());
  if (IsZeroCount(limits.max_unavailable())) {
    if (!surges) unavailable.Required("cannot be 0 when maxSurge is 0");
  } else if (surges) {
    surge.Invalid(limits.max_surge(), "may not be set when maxUnavailable is non-zero");
  }
}

}  // namespace

void DefaultDaemonSet(apps::v1::DaemonSet& set) {
  set.mutable_metadata()->mutable_annotations()->insert({kTemplateGeneration, "0"});
  apps::v1::DaemonSetSpec& spec = *set.mutable_spec();
  const bool rolling = spec.update_strategy().type() == "RollingUpdate";
  if (rolling || spec.update_strategy().has_rolling_update()) {
    auto& limits = *spec.mutable_update_strategy()->mutable_rolling_update();
    if (!limits.has_max_unavailable())
      *limits.mutable_max_unavailable() = MakeIntOrString(rolling ? 1 : 0);
    if (!limits.has_max_surge()) *limits.mutable_max_surge() = MakeIntOrString(0);
  }
  DefaultPodTemplate(*spec.mutable_template_());
}

void ValidateDaemonSet(const apps::v1::DaemonSet& set, const apps::v1::DaemonSet* old,
                       const Field& root) {
  const apps::v1::DaemonSetSpec& spec = set.spec();
  const Field field = root / "spec";
  // It cannot change, so the values in a stored selector may stay.
  ValidateSelector(spec.selector(), old != nullptr && Same(spec.selector(), old->spec().selector()),
                   field / "selector");
  ValidateNotEmpty(SelectorOf(spec), "daemonset", field / "selector");
  ValidateSelected(SelectorOf(spec), spec.template_(), field);
  ValidatePodTemplate(spec.template_(), StoredTemplate(old), field / "template");
  ValidateLongRunning(spec.template_(), "DaemonSet", field);
  const Field strategy = field / "updateStrategy";
  if (spec.update_strategy().type() == "RollingUpdate") {
    ValidateDaemonRollout(spec.update_strategy().rolling_update(), strategy / "rollingUpdate");
  } else {
    strategy.OneOf(spec.update_strategy().type(), {"RollingUpdate", "OnDelete"});
  }
}

void ValidateDaemonSetStatus(const apps::v1::DaemonSet& set, const apps::v1::DaemonSet* old,
                             const Field& root) {
  ValidateCollisionCount(set.status(), old->status(), root / "status");
}

}  // namespace keelson::rules
