// SPDX-License-Identifier: Apache-2.0
//
// All that an API version's ClientDialect can change. The rest of the client asks here, and knows
// only Kubernetes' conventions.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/client/object_api.h"
#include "keelson/http/url.h"

namespace keelson::client_internal {

// Valid as long as `options` is.
std::string_view LabelsParameter(const ClientOptions& options, const GroupVersion& version);

// Which objects a request is about. Each part may be empty.
struct Selection {
  std::string_view namespace_name;
  std::string_view resource;
  std::string_view fields;
};
// The piece of a path, such as "/namespaces/n/pods", and the parameters that say so.
absl::StatusOr<http::Target> SpellSelection(const ClientOptions& options,
                                            const GroupVersion& version,
                                            const Selection& selection);

absl::StatusOr<Object> DecodeStatusReply(const ClientOptions& options, const GroupVersion& version,
                                         std::string_view body, Format format);
absl::StatusOr<ObjectList<Object>> DecodeListReply(const ObjectApi& api, std::string_view body,
                                                   Format format);

// What addresses one version of an object.
struct Identity {
  ObjectKey key;
  std::string resource_version;
};
Identity IdentityOf(const ObjectApi& api, const Object& object);
// Does nothing where that is not kept in an ObjectMeta.
void SetResourceVersion(const ObjectApi& api, const std::string& resource_version, Object& object);

}  // namespace keelson::client_internal
