// SPDX-License-Identifier: Apache-2.0
#include "base/strings.h"
#include "keelson/apiserver/admission.h"
#include "keelson/meta/errors.h"

namespace keelson {

absl::Status NamespaceTerminatingError(const GroupResource& resource, const ObjectMeta& object,
                                       const std::string& namespace_name) {
  const std::string& name = object.name().empty() ? object.generate_name() : object.name();
  meta::v1::Status status =
      ToApiStatus(ForbiddenError(resource, name.empty() ? "Unknown" : name,
                                 Cat("unable to create new content in namespace ", namespace_name,
                                     " because it is being terminated")));
  meta::v1::StatusCause& cause = *status.mutable_details()->add_causes();
  cause.set_reason("NamespaceTerminating");
  cause.set_message(Cat("namespace ", namespace_name, " is being terminated"));
  cause.set_field("metadata.namespace");
  return FromApiStatus(status);
}

}  // namespace keelson
