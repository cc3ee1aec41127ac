// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "crd/definition/definition.h"
#include "keelson/server/assembly.h"
#include "keelson/webhook/resolver.h"

namespace keelson::crd {

// What all of a server's custom resources depend on.
struct CrdSurroundings {
  // Where the definitions are stored.
  std::shared_ptr<Store> definitions;
  // Finds their conversion webhooks.
  std::shared_ptr<webhook::ServiceResolver> resolver;
};

// One store, and the routes of every served version.
//
// InvalidArgument: the definition has no storage version, or a schema that does not compile.
absl::StatusOr<StoredResource> MakeCustomResource(Registry& registry, const Crd& crd,
                                                  const CrdSurroundings& surroundings);

}  // namespace keelson::crd
