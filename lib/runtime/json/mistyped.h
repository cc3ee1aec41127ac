// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {

// Where a decoder failed.
struct FailedField {
  const MessagePlan* owner = nullptr;
  const FieldPlan* field = nullptr;
  std::string names;  // Of the fields that lead there, without indexes or keys.
  std::string path;
};

// BadRequest, with the path before the `fault`. For a MistypedError, WireWording has other words.
absl::Status DecodingError(const FailedField& at, std::string_view fault);

}  // namespace keelson::runtime
