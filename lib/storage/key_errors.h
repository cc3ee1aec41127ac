// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string_view>

#include "base/strings.h"
#include "keelson/meta/errors.h"
#include "keelson/storage/storage.h"

namespace keelson {

inline absl::Status MissingKeyError(std::string_view key) {
  return MakeError(Reason::kNotFound, Cat("key ", Quote(key), " not found"));
}

// Why a compare-and-swap failed. `actual` is 0 when the key is missing.
inline absl::Status MismatchError(std::string_view key, Revision actual, Revision expected) {
  if (actual == 0) return MissingKeyError(key);
  if (expected == 0) {
    return MakeError(Reason::kAlreadyExists, Cat("key ", Quote(key), " already exists"));
  }
  return MakeError(Reason::kConflict,
                   Cat("key ", Quote(key), " is at revision ", actual, ", not ", expected));
}

inline absl::Status GuardError(std::string_view key) {
  return absl::FailedPreconditionError(Cat("a key that guards ", Quote(key), " has changed"));
}

}  // namespace keelson
