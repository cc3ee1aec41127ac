// SPDX-License-Identifier: Apache-2.0
//
// The patches that edit a document, as Kubernetes applies them. No server is needed, and every
// function is thread-safe. Each takes the document by value: move it in to patch without a copy.
//
// RequestEntityTooLarge, from a JSON or strategic patch: it has over kMaxJsonPatchOperations, or
// goes over the same large list or map so often that it would take more than a moment.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/base/value.h"
#include "keelson/runtime/object.h"
#include "keelson/runtime/schema.h"

namespace keelson {

enum class PatchType {
  kJson,       // application/json-patch+json
  kMerge,      // application/merge-patch+json
  kStrategic,  // application/strategic-merge-patch+json
  kApply,      // application/apply-patch+yaml
};

inline constexpr PatchType kPatchTypes[] = {PatchType::kJson, PatchType::kMerge,
                                            PatchType::kStrategic, PatchType::kApply};

std::string_view MediaType(PatchType type);
// `media_type` is in lower case, with no parameters.
std::optional<PatchType> PatchTypeOf(std::string_view media_type);

inline constexpr std::size_t kMaxJsonPatchOperations = 10'000;
// What all the `copy` operations of one patch may add, as JSON.
inline constexpr std::size_t kMaxJsonPatchCopyBytes = std::size_t{3} << 20;

// RFC 6902, with Kubernetes' leniency: a negative index counts from the end, and a missing member
// of an object reads as null, so that `replace` adds it.
//
// BadRequest: `patch` is not a list of objects whose `op`, `path` and `from` are strings.
// Invalid: an operation is unknown or fails, copies too much, or nests the document deeper than
// kMaxNestingDepth. The message says which.
absl::StatusOr<Value> JsonPatch(Value document, const Value& patch);

// RFC 7386: maps merge, null removes a member, and anything else replaces what was there.
Value MergePatch(Value document, const Value& patch);

// The smallest merge patch that turns `from` into `to`. A merge patch cannot set a member to null,
// so it removes those that are null in `to`.
Value MakeMergePatch(const Value& from, const Value& to);

// A merge patch in which the lists that `schema` marks are merged too, by key or as sets, and which
// may hold the directives $patch, $retainKeys, $setElementOrder and $deleteFromPrimitiveList.
//
// BadRequest: `patch` is not an object, or a directive's form is wrong.
// Invalid: a list of lists is to be merged.
// No reason, and code 500, as Kubernetes has it: any other fault, such as a missing merge key.
absl::StatusOr<Value> StrategicMergePatch(Value document, const Value& patch, const Schema& schema);

// Patches an object's JSON form. The result is neither defaulted nor validated, and fields that its
// type does not have are dropped.
//
// Besides the errors above, UnsupportedMediaType: kApply, which needs a field manager, or
// kStrategic for an Unstructured. BadRequest: `object` is empty, or the result does not fit its
// type.
absl::StatusOr<Object> Patch(const Object& object, PatchType type, const Value& patch);

// The same, up to the point where the result is decoded: for a caller that checks it first, or
// wants a DecodeReport.
absl::StatusOr<Value> PatchedValue(const Object& object, PatchType type, const Value& patch);

}  // namespace keelson
