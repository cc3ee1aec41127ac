// SPDX-License-Identifier: Apache-2.0
//
// What the subresources that act on an object, such as binding and eviction, have in common.
#pragma once

#include <string_view>

#include "keelson/meta/errors.h"
#include "keelson/runtime/shared_object.h"

namespace keelson::resources {

// The answer to an action that was carried out.
inline SharedObject ActionDone() {
  meta::v1::Status status;
  status.set_status("Success");
  status.set_code(201);
  return SharedObject(Object(std::move(status)));
}

// A 500 with no reason, which is how Kubernetes refuses a malformed action.
inline absl::Status UnclassifiedError(std::string_view message) {
  meta::v1::Status status;
  status.set_status("Failure");
  status.set_code(500);
  status.set_message(std::string(message));
  return FromApiStatus(status);
}

}  // namespace keelson::resources
