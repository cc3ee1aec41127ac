// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <utility>

#include "keelson/api/scheme.h"
#include "keelson/base/status_macros.h"
#include "keelson/server/assembly.h"

namespace keelson::admission {

// The store of a kind that configures a plugin, which is added if the server has none.
inline absl::StatusOr<std::shared_ptr<Store>> FindOrServe(Assembly& assembly,
                                                          ResourceDefinition definition) {
  const GroupKind kind = definition.kind.gvk.group_kind();
  if (auto found = assembly.FindStore(kind); found.ok()) return found;
  KEELSON_RETURN_IF_ERROR(assembly.Add(std::move(definition), BuiltinScheme()));
  return assembly.FindStore(kind);
}

}  // namespace keelson::admission
