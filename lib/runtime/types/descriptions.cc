// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/descriptions.h"

#include "runtime/types/annotations.h"
#include "runtime/types/comments.h"
#include "runtime/types/plan.h"

namespace keelson {
namespace {

// Null for a schema that is of no message of a user's.
const google::protobuf::Descriptor* UsersMessage(const Schema& schema) {
  if (schema.name.empty()) return nullptr;
  const auto* message =
      google::protobuf::DescriptorPool::generated_pool()->FindMessageTypeByName(schema.name);
  return message != nullptr && !runtime::IsBuiltIn(*message->file()) ? message : nullptr;
}

std::string_view DescriptionIn(const google::protobuf::UnknownFieldSet& options) {
  for (int i = 0; i < options.field_count(); ++i) {
    const google::protobuf::UnknownField& option = options.field(i);
    if (option.number() == runtime::kDescriptionOption &&
        option.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
      return option.length_delimited();
    }
  }
  return {};
}

}  // namespace

std::string_view DescriptionOf(const Schema& schema) {
  const google::protobuf::Descriptor* message = UsersMessage(schema);
  return message != nullptr ? DescriptionIn(message->options().unknown_fields()) : "";
}

std::string_view DescriptionOf(const Schema& schema, std::string_view property) {
  const google::protobuf::Descriptor* message = UsersMessage(schema);
  if (message == nullptr) return {};
  const auto& members = runtime::PlanOf(*message).members;
  const auto found = members.find(property);
  if (found == members.end() || found->second.field == nullptr) return {};
  return DescriptionIn(found->second.field->descriptor->options().unknown_fields());
}

}  // namespace keelson
