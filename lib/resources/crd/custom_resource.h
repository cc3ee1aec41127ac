// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <vector>

#include "api/apiextensions/definition.h"
#include "keelson/registry/registry.h"
#include "keelson/rest/route.h"

namespace keelson::resources {

// What serves one definition: a store for each served version, and their routes.
struct CustomResource {
  std::vector<std::shared_ptr<Store>> stores;
  std::vector<rest::Route> routes;
};

// One version of a definition's kind, under its accepted names and with no schema.
Kind CustomKind(const rules::Crd& crd, const std::string& version);

// `definitions` is where `crd` is stored.
//
// InvalidArgument: the definition has no storage version, or a schema that does not compile.
absl::StatusOr<CustomResource> MakeCustomResource(Registry& registry, const rules::Crd& crd,
                                                  const std::shared_ptr<Store>& definitions);

}  // namespace keelson::resources
