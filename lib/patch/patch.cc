// SPDX-License-Identifier: Apache-2.0
#include "keelson/patch/patch.h"

#include <utility>
#include <vector>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"

namespace keelson {
namespace {

// Kubernetes goes beyond the RFC: a merge patch loses the null members of a list's items too.
void DropNullsInLists(Value& patch, bool in_list) {
  if (patch.is_array()) {
    for (Value& item : patch.mutable_array()) DropNullsInLists(item, /*in_list=*/true);
  }
  if (!patch.is_map()) return;
  std::vector<Value::Map::Member> kept;
  for (Value::Map::Member& member : patch.mutable_map().TakeMembers()) {
    DropNullsInLists(member.second, in_list);
    if (!in_list || !member.second.is_null()) kept.push_back(std::move(member));
  }
  patch = Value::Map(std::move(kept));
}

Value MergePatchObject(const Object& object, Value patch) {
  DropNullsInLists(patch, /*in_list=*/false);
  return MergePatch(ToValue(object), patch);
}

}  // namespace

std::string_view MediaType(PatchType type) {
  static constexpr std::string_view kMediaTypes[] = {
      "application/json-patch+json", "application/merge-patch+json",
      "application/strategic-merge-patch+json", "application/apply-patch+yaml"};
  return kMediaTypes[static_cast<int>(type)];
}

std::optional<PatchType> PatchTypeOf(std::string_view media_type) {
  for (const PatchType type : kPatchTypes) {
    if (MediaType(type) == media_type) return type;
  }
  return std::nullopt;
}

absl::StatusOr<Value> PatchedValue(const Object& object, PatchType type, const Value& patch) {
  if (type == PatchType::kJson) return JsonPatch(ToValue(object), patch);
  if (type == PatchType::kMerge) return MergePatchObject(object, patch);
  if (type == PatchType::kStrategic && object.message() != nullptr) {
    return StrategicMergePatch(ToValue(object), patch,
                               SchemaOf(*object.message()->GetDescriptor()));
  }
  return MakeError(Reason::kUnsupportedMediaType,
                   Cat("a ", object.gvk().kind, " cannot be patched with ", MediaType(type)));
}

absl::StatusOr<Object> Patch(const Object& object, PatchType type, const Value& patch) {
  if (object.empty()) return BadRequestError("there is no object to patch");
  KEELSON_ASSIGN_OR_RETURN(const Value patched, PatchedValue(object, type, patch));
  return FromValue(
      patched,
      Kind{.gvk = object.gvk(), .prototype = object.message(), .keeps_json = object.keeps_json()});
}

}  // namespace keelson
