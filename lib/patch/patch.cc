// SPDX-License-Identifier: Apache-2.0
#include "keelson/patch/patch.h"

#include <utility>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"

namespace keelson {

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
  if (type == PatchType::kMerge) return MergePatch(ToValue(object), patch);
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
  return FromValue(patched, Kind{.gvk = object.gvk(), .prototype = object.message()});
}

}  // namespace keelson
