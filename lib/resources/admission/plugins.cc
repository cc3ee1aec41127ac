// SPDX-License-Identifier: Apache-2.0
#include "resources/admission/plugins.h"

#include "keelson/meta/errors.h"

namespace keelson::resources {

absl::Status AddDefaultAdmission(Catalog& catalog) {
  auto& chain = catalog.assembly().api.admission;
  chain.insert(chain.begin(),
               {NamespaceLifecycle(catalog), LimitRanger(catalog), TaintNewNodes(),
                PodPriority(catalog), DefaultTolerations(), PodRuntimeClass(catalog)});
  return absl::OkStatus();
}

absl::Status Refuse(const GroupResource& resource, const Object& object, std::string_view why) {
  const ObjectMeta& metadata = object.metadata();
  const std::string& name = metadata.name().empty() ? metadata.generate_name() : metadata.name();
  return ForbiddenError(resource, name.empty() ? "Unknown" : name, why);
}

}  // namespace keelson::resources
