// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <limits>

#include "absl/strings/numbers.h"
#include "api/apps/apps.h"
#include "base/strings.h"
#include "keelson/meta/errors.h"
#include "resources/cells.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

using apps::v1::DaemonSet;
using rules::kTemplateGeneration;

std::int64_t TemplateGenerationOf(const DaemonSet& set) {
  const StringMap& annotations = set.metadata().annotations();
  const auto found = annotations.find(kTemplateGeneration);
  std::int64_t generation = 0;
  return found != annotations.end() && absl::SimpleAtoi(found->second, &generation) ? generation
                                                                                    : 0;
}

// In Kubernetes the count is a field, so a body in which it is no number cannot be read.
absl::Status RefuseBadCount(const rest::Call& /*call*/, const Object& set, const Object* /*old*/) {
  const StringMap& annotations = set.metadata().annotations();
  const auto found = annotations.find(kTemplateGeneration);
  std::int64_t generation = 0;
  if (found == annotations.end() || absl::SimpleAtoi(found->second, &generation))
    return absl::OkStatus();
  return BadRequestError(Cat("the annotation ", kTemplateGeneration, " must be an integer, not ",
                             Quote(Abbreviate(found->second))));
}

void CountTemplates(DaemonSet& set, const DaemonSet* old) {
  std::int64_t generation = old != nullptr ? TemplateGenerationOf(*old)
                                           : std::max<std::int64_t>(TemplateGenerationOf(set), 1);
  if (old != nullptr && generation < std::numeric_limits<std::int64_t>::max() &&
      !Equal(set.spec().template_(), old->spec().template_())) {
    ++generation;
  }
  (*set.mutable_metadata()->mutable_annotations())[kTemplateGeneration] = Cat(generation);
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

absl::Status AddDaemonSets(Catalog& catalog) {
  using Counts = apps::v1::DaemonSetStatus;
  ResourceDefinition resource = Resource<DaemonSet>{
      .style = ResourceStyle::kBuiltin,
      .raises_generation = SpecChanged<DaemonSet>,
      .write = {.prepare = PrepareDaemonSet,
                .validate = rules::ValidateDaemonSet,
                .warn = WarnOfPods<DaemonSet>},
      .status = {.prepare = CountTemplates, .validate = rules::ValidateDaemonSetStatus},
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
  return catalog.Add(std::move(resource));
}

}  // namespace keelson::resources
