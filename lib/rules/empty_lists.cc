// SPDX-License-Identifier: Apache-2.0
#include "keelson/rules/empty_lists.h"

#include "google/protobuf/descriptor.h"
#include "keelson/runtime/given_empty.h"

namespace keelson::rules {

bool HoldsGivenEmpty(const google::protobuf::Message& message) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (int i = 0; i < type.field_count(); ++i) {
    const google::protobuf::FieldDescriptor* field = type.field(i);
    // A default may have filled it since.
    if (runtime::WasGivenEmpty(message, field->number()) && field->is_repeated() &&
        reflection.FieldSize(message, field) == 0) {
      return true;
    }
    if (field->message_type() == nullptr || field->is_map()) continue;
    if (field->is_repeated()) {
      for (int item = 0; item < reflection.FieldSize(message, field); ++item) {
        if (HoldsGivenEmpty(reflection.GetRepeatedMessage(message, field, item))) return true;
      }
    } else if (reflection.HasField(message, field) &&
               HoldsGivenEmpty(reflection.GetMessage(message, field))) {
      return true;
    }
  }
  return false;
}

}  // namespace keelson::rules
