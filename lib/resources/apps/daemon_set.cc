// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <limits>

#include "absl/strings/numbers.h"
#include "base/strings.h"
#include "keelson/api/annotations.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/int_or_string.h"
#include "keelson/rules/selector.h"
#include "resources/cells.h"
#include "resources/core/pod/spec.h"
#include "resources/vocabulary.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

using apps::v1::DaemonSet;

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

void ValidateDaemonSet(const apps::v1::DaemonSet& set, const apps::v1::DaemonSet* old,
                       const Field& root) {
  const apps::v1::DaemonSetSpec& spec = set.spec();
  const Field field = root / "spec";
  // It cannot change, so the values in a stored selector may stay.
  rules::ValidateSelector(spec.selector(),
                          old != nullptr && Same(spec.selector(), old->spec().selector()),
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

std::int64_t TemplateGenerationOf(const DaemonSet& set) {
  const StringMap& annotations = set.metadata().annotations();
  const auto found = annotations.find(api::kTemplateGeneration);
  std::int64_t generation = 0;
  return found != annotations.end() && absl::SimpleAtoi(found->second, &generation) ? generation
                                                                                    : 0;
}

// In Kubernetes the count is a field, so a body in which it is no number cannot be read.
absl::Status RefuseBadCount(const rest::Call& /*call*/, const Object& set, const Object* /*old*/) {
  const StringMap& annotations = set.metadata().annotations();
  const auto found = annotations.find(api::kTemplateGeneration);
  std::int64_t generation = 0;
  if (found == annotations.end() || absl::SimpleAtoi(found->second, &generation))
    return absl::OkStatus();
  return BadRequestError(Cat("the annotation ", api::kTemplateGeneration,
                             " must be an integer, not ", Quote(Abbreviate(found->second))));
}

void CountTemplates(DaemonSet& set, const DaemonSet* old) {
  std::int64_t generation = old != nullptr ? TemplateGenerationOf(*old)
                                           : std::max<std::int64_t>(TemplateGenerationOf(set), 1);
  if (old != nullptr && generation < std::numeric_limits<std::int64_t>::max() &&
      !Equal(set.spec().template_(), old->spec().template_())) {
    ++generation;
  }
  (*set.mutable_metadata()->mutable_annotations())[api::kTemplateGeneration] = Cat(generation);
}

void PrepareDaemonSet(DaemonSet& set, const DaemonSet* old) {
  DropDisabledPodFields(set, old);
  CountTemplates(set, old);
}

template <std::int32_t (apps::v1::DaemonSetStatus::*kCount)() const>
Value DaemonCount(const DaemonSet& set) {
  return (set.status().*kCount)();
}

Value NodeSelectorCell(const DaemonSet& set) {
  return FormatLabels(set.spec().template_().spec().node_selector());
}

}  // namespace

ResourceDefinition DefineDaemonSets() {
  using Counts = apps::v1::DaemonSetStatus;
  ResourceDefinition resource = Resource<DaemonSet>{
      .style = ResourceStyle::kBuiltin,
      .raises_generation = SpecChanged<DaemonSet>,
      .write = {.prepare = PrepareDaemonSet,
                .validate = ValidateDaemonSet,
                .warn = WarnOfPods<DaemonSet>},
      .status = {.prepare = CountTemplates, .validate = ValidateDaemonSetStatus},
      .table = {NameColumn(),
                {{"Desired", "integer"}, DaemonCount<&Counts::desired_number_scheduled>},
                {{"Current", "integer"}, DaemonCount<&Counts::current_number_scheduled>},
                {{"Ready", "integer"}, DaemonCount<&Counts::number_ready>},
                {{"Up-to-date", "integer"}, DaemonCount<&Counts::updated_number_scheduled>},
                {{"Available", "integer"}, DaemonCount<&Counts::number_available>},
                {{"Node Selector"}, NodeSelectorCell},
                AgeColumn(),
                {Wide("Containers"), ContainersCell<DaemonSet>},
                {Wide("Images"), ImagesCell<DaemonSet>},
                {Wide("Selector"), SelectorCell<DaemonSet>}},
  };
  resource.strategy.write.check = RefuseBadCount;
  return resource;
}

}  // namespace keelson::resources
