// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <span>

#include "absl/status/status.h"
#include "patch/ownership/field_set.h"
#include "patch/ownership/ledger.h"

namespace keelson::ownership {

struct Conflict {
  const Entry* owner;
  FieldSet fields;
};

// A Conflict with a cause for each field, up to 1,000.
absl::Status ApplyConflictError(std::span<const Conflict> conflicts);

}  // namespace keelson::ownership
