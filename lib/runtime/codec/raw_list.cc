// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstdint>

#include "base/strings.h"
#include "keelson/runtime/envelope.h"
#include "keelson/runtime/lists.h"
#include "runtime/json/json_members.h"
#include "runtime/protobuf/protobuf_wire.h"

namespace keelson {
namespace {

// Of every list, and the first of every other kind too.
constexpr std::uint32_t kMetadataField = meta::v1::List::kMetadataFieldNumber;
constexpr std::uint32_t kItemsField = meta::v1::List::kItemsFieldNumber;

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

ObjectMeta IdentityInProtobuf(std::string_view message) {
  const std::string_view metadata = runtime::FindWireField(message, kMetadataField).bytes;
  const auto text = [metadata](std::uint32_t number) {
    return std::string(runtime::FindWireField(metadata, number).bytes);
  };
  ObjectMeta found;
  found.set_namespace_(text(ObjectMeta::kNamespaceFieldNumber));
  found.set_name(text(ObjectMeta::kNameFieldNumber));
  found.set_uid(text(ObjectMeta::kUidFieldNumber));
  found.set_resource_version(text(ObjectMeta::kResourceVersionFieldNumber));
  return found;
}

// The fault may be in the rest of the metadata.
ObjectMeta IdentityInJson(std::string_view object) {
  ObjectMeta found;
  for (runtime::JsonMembers members(JsonMember(object, "metadata")); members.Next();) {
    const auto text = [&members] { return members.StringValue().value_or(""); };
    if (members.HasKey("namespace")) found.set_namespace_(text());
    if (members.HasKey("name")) found.set_name(text());
    if (members.HasKey("uid")) found.set_uid(text());
    if (members.HasKey("resourceVersion")) found.set_resource_version(text());
  }
  return found;
}

}  // namespace

ObjectMeta PeekIdentity(std::string_view bytes) {
  if (!bytes.starts_with(kProtobufMagic)) return IdentityInJson(bytes);
  return IdentityInProtobuf(OpenEnvelope(bytes).value_or(Envelope()).message);
}

RawList::RawList(std::string_view bytes) : protobuf_(bytes.starts_with(kProtobufMagic)) {
  if (!protobuf_) {
    metadata_ = JsonMember(bytes, "metadata");
    if (!SplitJsonArray(JsonMember(bytes, "items"), items_)) items_.clear();
    return;
  }
  runtime::WireReader reader(OpenEnvelope(bytes).value_or(Envelope()).message);
  for (runtime::WireField field; reader.Next(field);) {
    if (field.number == kMetadataField) metadata_ = field.whole;
    if (field.number == kItemsField) items_.push_back(field.whole);
  }
  if (!reader.done()) items_.clear();
}

ObjectMeta RawList::IdentityOf(std::size_t index) const {
  if (!protobuf_) return IdentityInJson(items_[index]);
  return IdentityInProtobuf(runtime::FindWireField(items_[index], kItemsField).bytes);
}

std::string RawList::With(const std::vector<std::size_t>& indexes) const {
  std::string content(protobuf_ ? metadata_ : "");
  for (const std::size_t index : indexes) {
    Append(content, protobuf_ || content.empty() ? "" : ",", items_[index]);
  }
  if (protobuf_) return SealEnvelope({"", "v1", "List"}, content);
  return Cat(R"({"metadata":)", metadata_.empty() ? "{}" : metadata_, R"(,"items":[)", content,
             "]}");
}

}  // namespace keelson
