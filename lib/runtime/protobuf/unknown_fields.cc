// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/unknown_fields.h"

#include <map>
#include <string>
#include <vector>

#include "google/protobuf/unknown_field_set.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/envelope.h"
#include "runtime/types/plan.h"

namespace keelson {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Reads bytes and no message, so that the usual update pays little.
bool HasUnknownFields(const runtime::MessagePlan& plan, std::string_view bytes) {
  runtime::WireReader reader(bytes);
  for (runtime::WireField written; reader.Next(written);) {
    const runtime::FieldPlan* field = plan.Find(written);
    if (field == nullptr) return true;
    if (field->message != nullptr && HasUnknownFields(*field->message, written.bytes)) return true;
  }
  return false;
}

// What tells an item of a list or a map from the others.
std::string ItemIdentity(const FieldDescriptor& list, const Message& item) {
  if (list.is_map()) return item.GetReflection()->GetString(item, list.message_type()->map_key());
  const runtime::FieldRules& rules = list.options().GetExtension(api::field);
  std::vector<std::string> keys(rules.list_map_keys().begin(), rules.list_map_keys().end());
  if (keys.empty() && rules.has_patch_merge_key()) keys.push_back(rules.patch_merge_key());
  if (keys.empty()) return ToJson(item);
  const Value members = ToValue(item);
  std::string identity;
  for (const std::string& key : keys) identity += ToJson(members[key]) + ",";
  return identity;
}

void CarryUnknownFields(const Message& old, Message& updated);

void CarryIntoItems(const FieldDescriptor& list, const Message& old, Message& updated) {
  const google::protobuf::Reflection& reflection = *old.GetReflection();
  // Items that are alike pair up in order.
  std::multimap<std::string, const Message*> before;
  for (int i = 0; i < reflection.FieldSize(old, &list); ++i) {
    const Message& item = reflection.GetRepeatedMessage(old, &list, i);
    before.emplace(ItemIdentity(list, item), &item);
  }
  for (int i = 0; i < reflection.FieldSize(updated, &list); ++i) {
    Message& item = *reflection.MutableRepeatedMessage(&updated, &list, i);
    const std::string identity = ItemIdentity(list, item);
    const auto found = before.lower_bound(identity);
    if (found == before.end() || found->first != identity) continue;
    CarryUnknownFields(*found->second, item);
    before.erase(found);
  }
}

void CarryUnknownFields(const Message& old, Message& updated) {
  const google::protobuf::Reflection& reflection = *old.GetReflection();
  const google::protobuf::UnknownFieldSet& unknown = reflection.GetUnknownFields(old);
  if (!unknown.empty() && reflection.GetUnknownFields(updated).empty()) {
    reflection.MutableUnknownFields(&updated)->MergeFrom(unknown);
  }
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(old, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->message_type() == nullptr || !runtime::HasJsonForm(*field)) continue;
    if (field->is_repeated()) {
      CarryIntoItems(*field, old, updated);
      continue;
    }
    // JSON cannot show an inline part that holds nothing known.
    const bool inlined =
        field->options().GetExtension(api::field).json() == runtime::FieldRules::INLINE;
    if (inlined || reflection.HasField(updated, field)) {
      CarryUnknownFields(reflection.GetMessage(old, field),
                         *reflection.MutableMessage(&updated, field));
    }
  }
}

}  // namespace

void KeepUnknownFields(std::string_view stored, const Object& old, Object& updated) {
  const Message* before = old.message();
  Message* after = updated.mutable_message();
  if (before == nullptr || after == nullptr || before->GetDescriptor() != after->GetDescriptor() ||
      !stored.starts_with(kProtobufMagic)) {
    return;
  }
  const absl::StatusOr<Envelope> envelope = OpenEnvelope(stored);
  if (envelope.ok() &&
      HasUnknownFields(runtime::PlanOf(*before->GetDescriptor()), envelope->message)) {
    CarryUnknownFields(*before, *after);
  }
}

}  // namespace keelson
