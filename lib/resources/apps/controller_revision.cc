// SPDX-License-Identifier: Apache-2.0
#include "absl/strings/ascii.h"
#include "api/apps/apps.h"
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
  return catalog.Add(
      Builtin<ControllerRevision>()
          .Validate(rules::ValidateControllerRevision)
          .Name()
          .Column(Text("Controller"), ControllerCell)
          .Column(Text("Revision"),
                  [](const ControllerRevision& revision) -> Value { return revision.revision(); })
          .Age());
}

}  // namespace keelson::resources
