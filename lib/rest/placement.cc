// SPDX-License-Identifier: Apache-2.0
#include "rest/placement.h"

#include "keelson/meta/errors.h"

namespace keelson::rest {

absl::Status PlaceInNamespace(const Call& call, bool namespaced, ObjectMeta& metadata) {
  if (!namespaced) {
    metadata.clear_namespace_();
  } else if (metadata.namespace_().empty()) {
    metadata.set_namespace_(call.namespace_);
  } else if (metadata.namespace_() != call.namespace_) {
    return BadRequestError(
        "the namespace of the provided object does not match the namespace sent on the request");
  }
  return absl::OkStatus();
}

}  // namespace keelson::rest
