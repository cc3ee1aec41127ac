// SPDX-License-Identifier: Apache-2.0
#include "rest/namespace.h"

#include "keelson/meta/errors.h"

namespace keelson::rest {

absl::Status MatchNamespace(const std::string& requested, meta::v1::ObjectMeta& metadata) {
  if (requested.empty()) {
    metadata.clear_namespace_();
  } else if (metadata.namespace_().empty()) {
    metadata.set_namespace_(requested);
  } else if (metadata.namespace_() != requested) {
    return BadRequestError(
        "the namespace of the provided object does not match the namespace sent on the request");
  }
  return absl::OkStatus();
}

}  // namespace keelson::rest
