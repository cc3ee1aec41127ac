// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"
#include "keelson/runtime/kind.h"
#include "keelson/runtime/scheme.h"
#include "keelson/runtime/version.h"

namespace keelson {

// Converts the JSON of one kind between any two of its versions, through the stored one, and keeps
// what a version cannot show in an annotation. Immutable and thread-safe.
class KindConverter {
 public:
  static constexpr char kAnnotation[] = "keelson/hidden-fields";

  // InvalidArgument: a version does not fit `stored`, or is there twice.
  static absl::StatusOr<KindConverter> Create(const Kind& stored,
                                              const std::vector<VersionDefinition>& versions);

  // The versions' hooks may throw.
  absl::StatusOr<Value> Convert(const Value& object, const std::string& api_version) const;

 private:
  KindConverter(Kind stored, Scheme scheme)
      : stored_(std::move(stored)), scheme_(std::move(scheme)) {}

  absl::StatusOr<const Kind*> Find(const GroupVersionKind& gvk) const;
  absl::StatusOr<Object> AsWritten(Object view) const;
  absl::StatusOr<Value> ToStored(const Value& view, const Kind& version) const;
  absl::StatusOr<Value> FromStored(const Value& stored, const Kind& version) const;

  Kind stored_;
  Scheme scheme_;
};

}  // namespace keelson
