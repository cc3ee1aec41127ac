// SPDX-License-Identifier: Apache-2.0
#include "runtime/json/unstructured_json.h"

#include <utility>

#include "keelson/base/status_macros.h"
#include "runtime/codec/claimed_kind.h"
#include "runtime/json/json_text.h"
#include "runtime/json/json_to_message.h"

namespace keelson::runtime {
namespace {

// The top-level members that are not content. Empty ones are left out.
Value::Map IdentityOf(const Unstructured& object) {
  Value::Map members;
  if (!object.gvk().version.empty()) members["apiVersion"] = object.gvk().api_version();
  if (!object.gvk().kind.empty()) members["kind"] = object.gvk().kind;
  Value metadata = ToValue(object.metadata());
  if (!metadata.as_map().empty()) members["metadata"] = std::move(metadata);
  return members;
}

}  // namespace

std::string UnstructuredToJson(const Unstructured& object) {
  std::string out;
  JsonTextWriter writer(out);
  const auto put = [&](const Value::Map::Member& member) {
    writer.Key(member.first);
    AppendJson(out, member.second);
  };
  writer.StartMap();
  // Merges two sorted maps, so that the content is not copied.
  const Value::Map identity = IdentityOf(object);
  auto next = identity.begin();
  for (const Value::Map::Member& member : object.content().as_map()) {
    for (; next != identity.end() && next->first < member.first; ++next) put(*next);
    if (next == identity.end() || next->first != member.first) put(member);
  }
  for (; next != identity.end(); ++next) put(*next);
  writer.EndMap();
  return out;
}

Value UnstructuredToValue(const Unstructured& object) {
  Value::Map members = object.content().as_map();
  for (auto& [key, member] : IdentityOf(object)) members[key] = std::move(member);
  return members;
}

absl::StatusOr<Object> ValueToUnstructured(Value value, const GroupVersionKind& gvk,
                                           DecodeReport* report) {
  KEELSON_RETURN_IF_ERROR(ClaimedKind(value).status());
  Unstructured object(gvk);
  if (Value* metadata = value.Find("metadata")) {
    // Read inside an object, so that paths start with "metadata".
    Value outer;
    outer.Ensure("metadata") = std::move(*metadata);
    meta::v1::PartialObjectMetadata partial;
    KEELSON_RETURN_IF_ERROR(ValueToMessage(outer, partial, report));
    object.mutable_metadata()->Swap(partial.mutable_metadata());
  }
  for (const char* key : {"apiVersion", "kind", "metadata"}) value.mutable_map().Erase(key);
  object.mutable_content() = std::move(value);
  return Object(std::move(object));
}

}  // namespace keelson::runtime
