// SPDX-License-Identifier: Apache-2.0
#include "api/apps/apps.h"
#include "base/strings.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

using apps::v1::StatefulSet;

void PrepareStatefulSet(StatefulSet& set, const StatefulSet* old) {
  DropDisabledPodFields(set, old);
  // `maxUnavailable` is behind a feature that is off in Kubernetes 1.34.
  if (old != nullptr && old->spec().update_strategy().rolling_update().has_max_unavailable())
    return;
  if (set.spec().update_strategy().has_rolling_update()) {
    set.mutable_spec()
        ->mutable_update_strategy()
        ->mutable_rolling_update()
        ->clear_max_unavailable();
  }
}

void WarnOfStatefulSet(const StatefulSet& set, const StatefulSet* old, const rest::Call& call) {
  WarnOfPods(set, old, call);
  for (int i = 0; i < set.spec().volume_claim_templates_size(); ++i) {
    const auto& resources = set.spec().volume_claim_templates(i).spec().resources();
    for (const rules::QuantityMap* amounts : {&resources.requests(), &resources.limits()}) {
      const auto size = amounts->find("storage");
      if (size == amounts->end() || rules::AmountOf(size->second).is_integer()) continue;
      call.Warn(Cat("spec.volumeClaimTemplates[", i, "].Spec.resources.",
                    amounts == &resources.limits() ? "limits" : "requests",
                    "[storage]: ", rules::FractionalBytesWarning(size->second)));
    }
  }
  if (set.spec().revision_history_limit() < 0) {
    call.Warn(
        "spec.revisionHistoryLimit: a negative value retains all historical revisions; a value >= "
        "0 is recommended");
  }
}

}  // namespace

absl::Status AddStatefulSets(Catalog& catalog) {
  return AddScalable(catalog,
                     Resource<StatefulSet>{
                         .style = ResourceStyle::kBuiltin,
                         .names = CheckDnsLabel,
                         .raises_generation = SpecChanged<StatefulSet>,
                         .write = {.prepare = PrepareStatefulSet,
                                   .validate = rules::ValidateStatefulSet,
                                   .warn = WarnOfStatefulSet},
                         .status = {.validate = rules::ValidateStatefulSetStatus},
                         .table = {NameColumn(),
                                   {{"Ready"}, ReadyCell<StatefulSet>},
                                   AgeColumn(),
                                   {Wide("Containers"), ContainersCell<StatefulSet>},
                                   {Wide("Images"), ImagesCell<StatefulSet>}},
                     },
                     SelectorText<StatefulSet>);
}

}  // namespace keelson::resources
