// SPDX-License-Identifier: Apache-2.0
#include "keelson/resources/kinds.h"

#include "keelson/base/status_macros.h"
#include "resources/core/core.h"
#include "resources/encryption.h"

namespace keelson {
namespace {

Extension Alone(absl::Status (*add)(resources::Catalog&)) {
  return [add](Assembly& assembly) {
    const BuiltinResourceOptions unused;
    resources::Catalog catalog(assembly, unused);
    return add(catalog);
  };
}

}  // namespace

Extension ConfigMaps() {
  return Alone(
      [](resources::Catalog& catalog) { return catalog.Add(resources::DefineConfigMaps()); });
}

Extension Events() { return Alone(resources::AddEvents); }

Extension Leases() {
  return Alone([](resources::Catalog& catalog) { return catalog.Add(resources::DefineLeases()); });
}

Extension Secrets() {
  return Alone([](resources::Catalog& catalog) {
    KEELSON_RETURN_IF_ERROR(catalog.Add(resources::DefineSecrets()));
    return resources::AddEncryptionCheck(catalog);
  });
}

Extension NamespaceObjects() { return Alone(resources::AddNamespaces); }

}  // namespace keelson
