// SPDX-License-Identifier: Apache-2.0
#include "resources/cells.h"
#include "resources/core/core.h"
#include "resources/core/pod/spec.h"
#include "resources/vocabulary.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

using core::v1::PodTemplate;

void PrepareStoredTemplate(PodTemplate& object, const PodTemplate* old) {
  DropDisabledFields(*object.mutable_template_()->mutable_spec(),
                     old != nullptr ? &old->template_().spec() : nullptr);
}

void ValidateStoredTemplate(const PodTemplate& object, const PodTemplate* old, const Field& root) {
  ValidatePodTemplate(object.template_(), old != nullptr ? &old->template_() : nullptr,
                      root / "template");
}

void WarnOfStoredTemplate(const PodTemplate& object, const PodTemplate* old,
                          const rest::Call& call) {
  if (old != nullptr && old->metadata().generation() == object.metadata().generation()) return;
  WarnOfTemplate(object.template_(), "template", call);
}

}  // namespace

ResourceDefinition DefinePodTemplates() {
  return Resource<PodTemplate>{
      .style = ResourceStyle::kBuiltin,
      .return_deleted = true,
      .raises_generation =
          [](const PodTemplate& now, const PodTemplate& old) {
            return !Equal(now.template_(), old.template_());
          },
      .write = {.prepare = PrepareStoredTemplate,
                .validate = ValidateStoredTemplate,
                .warn = WarnOfStoredTemplate},
      .table = {NameColumn(),
                {{"Containers"},
                 [](const PodTemplate& object) { return JoinContainerNames(object.template_()); }},
                {{"Images"},
                 [](const PodTemplate& object) { return JoinImages(object.template_()); }},
                {{"Pod Labels"},
                 [](const PodTemplate& object) {
                   return FormatLabels(object.template_().metadata().labels());
                 }}},
  };
}

}  // namespace keelson::resources
