// SPDX-License-Identifier: Apache-2.0
#include "controller/webhooks/edit_tracker.h"

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "keelson/base/json.h"
#include "keelson/meta/options.pb.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/schema.h"
#include "keelson/runtime/tag.h"

namespace keelson::webhooks {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// The member that holds a tag in the edited JSON. It is not UTF-8, so no review has such a key.
constexpr std::string_view kTagKey = "\xff";

// A message within another, and where it is in the other's JSON.
struct Part {
  Message* message;
  std::string field;
  std::optional<std::size_t> index;  // In a list.
  std::optional<std::string> key;    // In a map.
};

// As opposed to a time, a quantity or embedded JSON.
bool HasFieldsInJson(const google::protobuf::Descriptor* type) {
  if (type == nullptr) return false;
  const Schema& schema = SchemaOf(*type);
  return schema.type == Schema::Type::kObject && !schema.name.empty() && !schema.properties.empty();
}

void AddMapValues(Message& message, const FieldDescriptor& field, std::vector<Part>& parts) {
  const FieldDescriptor* key = field.message_type()->map_key();
  const FieldDescriptor* value = field.message_type()->map_value();
  if (key->type() != FieldDescriptor::TYPE_STRING || !HasFieldsInJson(value->message_type())) {
    return;
  }
  for (int i = 0; i < message.GetReflection()->FieldSize(message, &field); ++i) {
    Message& entry = *message.GetReflection()->MutableRepeatedMessage(&message, &field, i);
    parts.push_back({.message = entry.GetReflection()->MutableMessage(&entry, value),
                     .field = std::string(field.json_name()),
                     .key = entry.GetReflection()->GetString(entry, key)});
  }
}

void AddParts(Message& message, std::vector<Part>& parts) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    if (field->is_map()) AddMapValues(message, *field, parts);
    if (field->is_map() || !HasFieldsInJson(field->message_type())) continue;
    const std::string name(field->json_name());
    if (field->is_repeated()) {
      for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
        parts.push_back({.message = reflection.MutableRepeatedMessage(&message, field, i),
                         .field = name,
                         .index = static_cast<std::size_t>(i)});
      }
    } else if (field->options().GetExtension(api::field).json() == api::FieldOptions::INLINE) {
      AddParts(*reflection.MutableMessage(&message, field), parts);
    } else {
      parts.push_back({.message = reflection.MutableMessage(&message, field), .field = name});
    }
  }
}

std::vector<Part> PartsOf(Message& message) {
  std::vector<Part> parts;
  AddParts(message, parts);
  return parts;
}

// Null when absent.
const Value* Locate(const Value& json, const Part& part) {
  const Value* field = json.Find(part.field);
  if (field == nullptr) return nullptr;
  if (part.key) return field->Find(*part.key);
  if (!part.index) return field;
  return *part.index < field->as_array().size() ? &field->as_array()[*part.index] : nullptr;
}

// Copies the tags in `message` to its JSON form.
void RevealTags(Message& message, Value& json) {
  for (const Part& part : PartsOf(message)) {
    // JSON may leave out a message that looks empty, though it was sent with more.
    if (!part.index && !part.key && TagOf(*part.message)) json.Ensure(part.field).mutable_map();
    auto* found = const_cast<Value*>(Locate(json, part));
    if (found != nullptr && found->is_map()) RevealTags(*part.message, *found);
  }
  if (const std::optional<std::uint32_t> tag = TagOf(message)) json.Ensure(kTagKey) = *tag;
}

// By which an item that was made anew is taken for the one that it replaces.
std::string IdentityOfItem(const Value& item) {
  return ToJson(item["name"].is_string() ? item["name"] : item);
}

}  // namespace

EditTracker::EditTracker(const Value& sent, Object& object)
    : sent_(sent), object_(object), shown_(ValueAsSet(object)) {
  if (Message* message = object.mutable_message()) Tag(*message, {&sent_, &shown_});
}

Value EditTracker::Edited() const {
  Value edited = ValueAsSet(object_);
  if (Message* message = object_.mutable_message()) RevealTags(*message, edited);
  return Merge({&sent_, &shown_}, edited);
}

void EditTracker::Tag(Message& message, Origin origin) {
  if (!origin.sent->is_map() || *origin.sent == *origin.shown) return;
  AddTag(message, static_cast<std::uint32_t>(origins_.size()));
  origins_.push_back(origin);
  for (const Part& part : PartsOf(message)) {
    const Value* sent = Locate(*origin.sent, part);
    const Value* shown = Locate(*origin.shown, part);
    if (sent != nullptr) Tag(*part.message, {sent, shown == nullptr ? &none_ : shown});
  }
}

const EditTracker::Origin* EditTracker::OriginOf(const Value& edited) const {
  const Value& tag = edited[kTagKey];
  const auto index = static_cast<std::size_t>(tag.as_int());
  return tag.is_int() && index < origins_.size() ? &origins_[index] : nullptr;
}

Value EditTracker::Merge(Origin origin, const Value& edited) const {
  if (const Origin* tagged = OriginOf(edited)) origin = *tagged;
  if (edited == *origin.shown && !origin.sent->is_null()) return *origin.sent;
  if (edited.is_map()) return MergeMembers(origin, edited);
  return edited.is_array() ? MergeItems(origin, edited.as_array()) : edited;
}

Value EditTracker::MergeMembers(Origin origin, const Value& edited) const {
  const Value& sent = *origin.sent;
  const Value& shown = *origin.shown;
  std::vector<Value::Map::Member> members;
  for (const auto& [key, value] : sent.as_map()) {
    if (shown.Find(key) == nullptr && edited.Find(key) == nullptr) members.emplace_back(key, value);
  }
  for (const auto& [key, value] : edited.as_map()) {
    if (key == kTagKey) continue;
    const Value* was = shown.Find(key);
    if (was == nullptr || *was != value) {
      members.emplace_back(key, Merge({&sent[key], &shown[key]}, value));
    } else if (const Value* spelled = sent.Find(key)) {
      members.emplace_back(key, *spelled);
    }
  }
  return Value::Map(std::move(members));
}

Value EditTracker::MergeItems(Origin origin, const Value::Array& edited) const {
  const Value::Array& sent = origin.sent->as_array();
  const Value::Array& shown = origin.shown->as_array();
  std::set<const Value*> claimed;
  for (const Value& item : edited) {
    if (const Origin* tagged = OriginOf(item)) claimed.insert(tagged->sent);
  }
  // A message that hid nothing had no tag, so it is the likelier origin of one that has none.
  std::multimap<std::string, Origin> unclaimed;
  for (const bool hiding : {false, true}) {
    for (std::size_t i = 0; i < sent.size() && sent.size() == shown.size(); ++i) {
      if (claimed.contains(&sent[i]) || (sent[i].is_map() && sent[i] != shown[i]) != hiding) {
        continue;
      }
      unclaimed.emplace(IdentityOfItem(shown[i]), Origin{&sent[i], &shown[i]});
    }
  }
  Value::Array items;
  for (const Value& item : edited) {
    Origin from{&none_, &none_};
    if (OriginOf(item) == nullptr) {
      const auto [first, last] = unclaimed.equal_range(IdentityOfItem(item));
      if (first != last) from = unclaimed.extract(first).mapped();
    }
    items.push_back(Merge(from, item));
  }
  return items;
}

}  // namespace keelson::webhooks
