// SPDX-License-Identifier: Apache-2.0
#include "client/unreadable.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "client/bodies.h"
#include "keelson/runtime/lists.h"

namespace keelson::client_internal {
namespace {

std::optional<UnreadableObject> Blamed(const ObjectMeta& identity, const Kind& kind,
                                       const absl::Status& why) {
  if (identity.name().empty()) return std::nullopt;
  const ObjectKey key{identity.namespace_(), identity.name()};
  return UnreadableObject{
      .key = key,
      .uid = identity.uid(),
      .resource_version = identity.resource_version(),
      .error =
          absl::Status(why.code(), Cat(kind.group_resource().ToString(), " ",
                                       Quote(Abbreviate(key.ToString())), ": ", why.message()))};
}

}  // namespace

std::optional<UnreadableObject> IdentifyUnreadable(std::string_view body, const Kind& kind,
                                                   const absl::Status& why) {
  if (absl::IsResourceExhausted(why)) return std::nullopt;
  // In protobuf, a Status's metadata would pass for an object's.
  if (DetectFormat(body) == Format::kProtobuf &&
      PeekKind(body, Format::kProtobuf).value_or(GroupVersionKind()).kind == "Status") {
    return std::nullopt;
  }
  return Blamed(PeekIdentity(body), kind, why);
}

absl::StatusOr<ObjectList<Object>> ReadListOf(const ObjectApi& api, std::string_view body,
                                              const UnreadableHandler& on_unreadable) {
  absl::StatusOr<ObjectList<Object>> list = ReadList(api, body);
  if (list.ok() || absl::IsResourceExhausted(list.status())) return list;

  const RawList raw(body);
  if (!ReadList(api, raw.With({})).ok()) return list;
  std::vector<std::size_t> readable;
  std::vector<UnreadableObject> unreadable;
  for (std::size_t index = 0; index < raw.size(); ++index) {
    const absl::Status why = ReadList(api, raw.With({index})).status();
    if (why.ok()) {
      readable.push_back(index);
      continue;
    }
    std::optional<UnreadableObject> object = Blamed(raw.IdentityOf(index), api.kind(), why);
    // To leave out what has no name would pass some object off as gone.
    if (!object) return list;
    if (!on_unreadable) return object->error;
    unreadable.push_back(*std::move(object));
  }
  if (unreadable.empty()) return list;
  for (const UnreadableObject& object : unreadable) on_unreadable(object);
  return ReadList(api, raw.With(readable));
}

}  // namespace keelson::client_internal
