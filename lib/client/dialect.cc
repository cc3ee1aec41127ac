// SPDX-License-Identifier: Apache-2.0
#include "client/dialect.h"

#include "keelson/runtime/encoding.h"

namespace keelson::client_internal {

const ClientDialect& DialectOf(const ClientOptions& options, const GroupVersion& version) {
  static const auto* const kUsual = new ClientDialect;
  const auto found = options.dialects.find(version);
  return found == options.dialects.end() ? *kUsual : found->second;
}

Identity IdentityOf(const Object& object, const ClientDialect& dialect) {
  const auto of = [](const ObjectMeta& metadata) {
    return Identity{{metadata.namespace_(), metadata.name()}, metadata.resource_version()};
  };
  if (!dialect.read_metadata || object.empty()) return of(object.metadata());
  return of(dialect.read_metadata(ToValue(object)));
}

}  // namespace keelson::client_internal
