// SPDX-License-Identifier: Apache-2.0
#include "api/core/pod_spec.h"
#include "resources/core/core.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

using core::v1::PodTemplate;

void PrepareStoredTemplate(PodTemplate& object, const PodTemplate* old) {
  rules::DropDisabledFields(*object.mutable_template_()->mutable_spec(),
                            old != nullptr ? &old->template_().spec() : nullptr);
}

void ValidateStoredTemplate(const PodTemplate& object, const PodTemplate* old,
                            const rules::Field& root) {
  rules::ValidatePodTemplate(object.template_(), old != nullptr ? &old->template_() : nullptr,
                             root / "template");
}

void WarnOfStoredTemplate(const PodTemplate& object, const PodTemplate* old,
                          const rest::Call& call) {
  if (old != nullptr && old->metadata().generation() == object.metadata().generation()) return;
  WarnOfTemplate(object.template_(), "template", call);
}

}  // namespace

absl::Status AddPodTemplates(Catalog& catalog) {
  return catalog.Add(
      Builtin<PodTemplate>()
          .ReturnDeleted()
          .Prepare(PrepareStoredTemplate)
          .Generation([](const PodTemplate& now, const PodTemplate& old) {
            return !Equal(now.template_(), old.template_());
          })
          .Validate(ValidateStoredTemplate, WarnOfStoredTemplate)
          .Name()
          .Column(Text("Containers"),
                  [](const PodTemplate& object) -> Value {
                    return JoinContainerNames(object.template_());
                  })
          .Column(Text("Images"),
                  [](const PodTemplate& object) -> Value { return JoinImages(object.template_()); })
          .Column(Text("Pod Labels"), [](const PodTemplate& object) -> Value {
            return FormatLabels(object.template_().metadata().labels());
          }));
}

}  // namespace keelson::resources
