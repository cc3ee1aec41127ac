// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/ascii.h"
#include "api/apps/apps.h"
#include "base/strings.h"
#include "resources/workload.h"

namespace keelson::resources {
namespace {

using apps::v1::ControllerRevision;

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

absl::Status AddControllerRevisions(Catalog& catalog) {
  return catalog.Add(Resource<ControllerRevision>{
      .style = ResourceStyle::kBuiltin,
      .write = {.validate = rules::ValidateControllerRevision},
      .table = {NameColumn(),
                {{"Controller"}, ControllerCell},
                {{"Revision"},
                 [](const ControllerRevision& revision) { return revision.revision(); }},
                AgeColumn()},
  });
}

}  // namespace keelson::resources
