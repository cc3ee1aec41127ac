// SPDX-License-Identifier: Apache-2.0
#include "keelson/storage/keys.h"

#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson {

std::string PrefixEnd(std::string prefix) {
  while (!prefix.empty() && prefix.back() == '\xff') prefix.pop_back();
  if (!prefix.empty()) ++prefix.back();
  return prefix;
}

absl::Status MissingKeyError(std::string_view key) {
  return MakeError(Reason::kNotFound, Cat("key ", Quote(key), " not found"));
}

absl::Status MismatchError(std::string_view key, Revision actual, Revision expected) {
  if (actual == 0) return MissingKeyError(key);
  if (expected == 0) {
    return MakeError(Reason::kAlreadyExists, Cat("key ", Quote(key), " already exists"));
  }
  return MakeError(Reason::kConflict,
                   Cat("key ", Quote(key), " is at revision ", actual, ", not ", expected));
}

absl::Status GuardError(std::string_view key) {
  return absl::FailedPreconditionError(Cat("a key that guards ", Quote(key), " has changed"));
}

}  // namespace keelson
