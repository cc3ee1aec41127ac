// SPDX-License-Identifier: Apache-2.0
#include "client/unreadable.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "client/bodies.h"
#include "client/dialect.h"
#include "keelson/base/status_macros.h"
#include "runtime/json/json_members.h"
#include "runtime/protobuf/envelope.h"
#include "runtime/protobuf/protobuf_wire.h"

namespace keelson::client_internal {
namespace {

constexpr std::uint32_t kMetadataField = 1;
constexpr std::uint32_t kItemsField = 2;

std::string_view JsonMember(std::string_view object, std::string_view key) {
  for (runtime::JsonMembers members(object); members.Next();) {
    if (members.HasKey(key)) return members.value();
  }
  return {};
}

// The objects at the front of a JSON array, and whether they are all of it.
bool SplitJsonArray(std::string_view array, std::vector<std::string_view>& objects) {
  const auto skip = [&array](std::size_t size) {
    array.remove_prefix(std::min(array.find_first_not_of(runtime::kJsonSpace, size), array.size()));
  };
  for (char before = '['; array.starts_with(before); before = ',') {
    skip(1);
    runtime::JsonMembers members(array);
    const char* last = array.data();
    while (members.Next()) last = members.value().data() + members.value().size();
    if (!members.done()) return false;
    objects.push_back(
        array.substr(0, array.find('}', static_cast<std::size_t>(last - array.data())) + 1));
    skip(objects.back().size());
  }
  return array == "]";
}

// A list reply in pieces, of which nothing has been decoded.
struct RawList {
  // No items if it is no list.
  static RawList Split(std::string_view body) {
    RawList list{.protobuf = body.starts_with(runtime::kProtobufMagic)};
    if (!list.protobuf) {
      list.metadata = JsonMember(body, "metadata");
      if (!SplitJsonArray(JsonMember(body, "items"), list.items)) list.items.clear();
      return list;
    }
    runtime::WireReader reader(runtime::OpenEnvelope(body).value_or(runtime::Envelope()).message);
    for (runtime::WireField field; reader.Next(field);) {
      if (field.number == kMetadataField) list.metadata = field.whole;
      if (field.number == kItemsField) list.items.push_back(field.whole);
    }
    if (!reader.done()) list.items.clear();
    return list;
  }

  // The reply as it would be with only these items.
  std::string With(const std::vector<std::string_view>& kept) const {
    std::string content;
    for (const std::string_view item : kept) {
      Append(content, protobuf || content.empty() ? "" : ",", item);
    }
    if (!protobuf) {
      return Cat(R"({"metadata":)", metadata.empty() ? "{}" : metadata, R"(,"items":[)", content,
                 "]}");
    }
    std::string body;
    runtime::AppendEnvelopeHead(body, {"", "v1", "List"}, metadata.size() + content.size());
    Append(body, metadata, content);
    runtime::AppendEnvelopeTail(body);
    return body;
  }

  bool protobuf = false;
  // In protobuf, these have their tags.
  std::string_view metadata;
  std::vector<std::string_view> items;
};

UnreadableObject IdentityInProtobuf(std::string_view message) {
  const std::string_view metadata = runtime::FindWireField(message, kMetadataField).bytes;
  const auto text = [metadata](std::uint32_t number) {
    return std::string(runtime::FindWireField(metadata, number).bytes);
  };
  return {.key = {text(ObjectMeta::kNamespaceFieldNumber), text(ObjectMeta::kNameFieldNumber)},
          .uid = text(ObjectMeta::kUidFieldNumber),
          .resource_version = text(ObjectMeta::kResourceVersionFieldNumber)};
}

// The fault may be in the rest of the metadata.
UnreadableObject IdentityInJson(std::string_view object) {
  UnreadableObject found;
  for (runtime::JsonMembers members(JsonMember(object, "metadata")); members.Next();) {
    for (const auto& [key, text] :
         {std::pair("namespace", &found.key.namespace_), std::pair("name", &found.key.name),
          std::pair("uid", &found.uid), std::pair("resourceVersion", &found.resource_version)}) {
      if (members.HasKey(key)) *text = members.StringValue().value_or("");
    }
  }
  return found;
}

std::optional<UnreadableObject> Blamed(UnreadableObject object, const Kind& kind,
                                       const absl::Status& why) {
  if (object.key.name.empty()) return std::nullopt;
  object.error =
      absl::Status(why.code(), Cat(kind.group_resource().ToString(), " ",
                                   Quote(Abbreviate(object.key.ToString())), ": ", why.message()));
  return object;
}

}  // namespace

std::optional<UnreadableObject> IdentifyUnreadable(std::string_view body, const Kind& kind,
                                                   const absl::Status& why) {
  if (absl::IsResourceExhausted(why)) return std::nullopt;
  if (!body.starts_with(runtime::kProtobufMagic)) return Blamed(IdentityInJson(body), kind, why);
  const runtime::Envelope envelope = runtime::OpenEnvelope(body).value_or(runtime::Envelope());
  return envelope.kind == "Status" ? std::nullopt
                                   : Blamed(IdentityInProtobuf(envelope.message), kind, why);
}

absl::StatusOr<ObjectList<Object>> ReadListOf(const ObjectApi& api, std::string_view body,
                                              const UnreadableHandler& on_unreadable) {
  const ClientOptions& options = api.client().options();
  const auto read = [&](std::string_view bytes) {
    return ReadList(bytes, api.kind(), DialectOf(options, api.kind().gvk.group_version()),
                    options.max_response_bytes);
  };
  absl::StatusOr<ObjectList<Object>> list = read(body);
  if (list.ok() || absl::IsResourceExhausted(list.status())) return list;

  const RawList raw = RawList::Split(body);
  if (!read(raw.With({})).ok()) return list;
  std::vector<std::string_view> readable;
  std::vector<UnreadableObject> unreadable;
  for (const std::string_view item : raw.items) {
    const absl::Status why = read(raw.With({item})).status();
    if (why.ok()) {
      readable.push_back(item);
      continue;
    }
    std::optional<UnreadableObject> object =
        Blamed(raw.protobuf ? IdentityInProtobuf(runtime::FindWireField(item, kItemsField).bytes)
                            : IdentityInJson(item),
               api.kind(), why);
    // To leave out what has no name would pass some object off as gone.
    if (!object) return list;
    if (!on_unreadable) return object->error;
    unreadable.push_back(*std::move(object));
  }
  if (unreadable.empty()) return list;
  for (const UnreadableObject& object : unreadable) on_unreadable(object);
  return read(raw.With(readable));
}

}  // namespace keelson::client_internal
