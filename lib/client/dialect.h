// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/client/client.h"
#include "keelson/runtime/object.h"

namespace keelson::client_internal {

// Valid as long as `options` is.
const ClientDialect& DialectOf(const ClientOptions& options, const GroupVersion& version);

// What addresses one version of an object, wherever its dialect keeps that.
struct Identity {
  ObjectKey key;
  std::string resource_version;
};
Identity IdentityOf(const Object& object, const ClientDialect& dialect);

}  // namespace keelson::client_internal
