// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <limits>

#include "absl/strings/numbers.h"
#include "api/apps/apps.h"
#include "keelson/meta/errors.h"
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
  Builtin<DaemonSet> resource;
  resource.definition().strategy.write.check = RefuseBadCount;
  return catalog.Add(
      resource.Prepare(PrepareDaemonSet)
          .GenerationFollowsSpec()
          .Validate(rules::ValidateDaemonSet, WarnOfPods<DaemonSet>)
          .Status(rules::ValidateDaemonSetStatus, CountTemplates)
          .Name()
          .Column(Integer("Desired"), DaemonCount<&Counts::desired_number_scheduled>)
          .Column(Integer("Current"), DaemonCount<&Counts::current_number_scheduled>)
          .Column(Integer("Ready"), DaemonCount<&Counts::number_ready>)
          .Column(Integer("Up-to-date"), DaemonCount<&Counts::updated_number_scheduled>)
          .Column(Integer("Available"), DaemonCount<&Counts::number_available>)
          .Column(Text("Node Selector"), NodeSelectorCell)
          .Age()
          .Column(Wide("Containers"), ContainersCell<DaemonSet>)
          .Column(Wide("Images"), ImagesCell<DaemonSet>)
          .Column(Wide("Selector"), SelectorCell<DaemonSet>));
}

}  // namespace keelson::resources
