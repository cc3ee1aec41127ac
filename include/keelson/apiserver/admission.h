// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "absl/status/status.h"
#include "keelson/meta/identifiers.h"
#include "keelson/rest/call.h"
#include "keelson/runtime/object.h"

namespace keelson {

// A write that has been authorized. Valid during the call only.
struct AdmissionRequest {
  enum Operation { kCreate, kUpdate, kDelete };

  // By its effect: a PUT that creates is kCreate.
  Operation operation;
  // The caller, the context and the names in the URL. Warn through it.
  const rest::Call& call;
  // The same through every view of a resource. For a subresource, the parent.
  const GroupResource& resource;
  std::string_view subresource;
  // Nothing will be stored, so have no side effects.
  bool dry_run = false;
  // The object as it stands. Null for kCreate.
  const Object* old = nullptr;
};

// A say in every write. Objects are of the kind that the resource's service takes, whichever
// version the caller speaks.
//
// Called on many threads at once, and again when a write is retried; may block. An error, such as
// ForbiddenError, refuses the write and is what the caller gets.
class Admission {
 public:
  virtual ~Admission() = default;

  // Edits the object of a create or an update, after defaulting and before validation.
  virtual absl::Status Mutate(const AdmissionRequest& /*request*/, Object& /*object*/) {
    return absl::OkStatus();
  }

  // Judges the object as it will be stored, once the resource's own rules have passed. `object`
  // is null for kDelete, which comes once for each object of a collection.
  virtual absl::Status Validate(const AdmissionRequest& /*request*/, const Object* /*object*/) {
    return absl::OkStatus();
  }
};

}  // namespace keelson
