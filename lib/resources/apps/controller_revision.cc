// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/base/json.h"
#include "resources/vocabulary.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

using apps::v1::ControllerRevision;

void ValidateControllerRevision(const apps::v1::ControllerRevision& revision,
                                const apps::v1::ControllerRevision* old, const Field& root) {
  const Field data = root / "data";
  if (old != nullptr) {
    data.Immutable(revision.data(), old->data());
  } else if (data.Present(revision.data().raw(), "data is mandatory")) {
    const absl::StatusOr<Value> parsed = ParseJson(revision.data().raw());
    if (!parsed.ok() || !parsed->is_map()) data.Required("data must be a valid JSON object");
  }
}

// "daemonset.apps/agent".
Value ControllerCell(const ControllerRevision& revision) {
  for (const meta::v1::OwnerReference& owner : revision.metadata().owner_references()) {
    if (!owner.controller()) continue;
    const std::string group = GroupVersion::Parse(owner.api_version()).group;
    return Cat(absl::AsciiStrToLower(owner.kind()), group.empty() ? "" : ".", group, "/",
               owner.name());
  }
  return "<none>";
}

}  // namespace

ResourceDefinition DefineControllerRevisions() {
  return Resource<ControllerRevision>{
      .style = ResourceStyle::kBuiltin,
      .write = {.validate = ValidateControllerRevision},
      .table = {NameColumn(),
                {{"Controller"}, ControllerCell},
                {{"Revision"},
                 [](const ControllerRevision& revision) { return revision.revision(); }},
                AgeColumn()},
  };
}

}  // namespace keelson::resources
