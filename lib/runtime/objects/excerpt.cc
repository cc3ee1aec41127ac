// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/excerpt.h"

#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"
#include "runtime/json/message_to_json.h"
#include "runtime/objects/json_content.h"
#include "runtime/protobuf/empty_mark.h"
#include "runtime/protobuf/protobuf_wire.h"
#include "runtime/types/plan.h"

namespace keelson {
namespace {

// The JSON form of a serialized message, less its `managedFields` and the top-level fields that are
// the same in `other`.
Value DifferingContent(const runtime::MessagePlan& plan, std::string_view bytes,
                       std::string_view other, const GroupVersionKind& gvk) {
  std::string kept;
  kept.reserve(bytes.size());
  runtime::WireReader reader(bytes);
  for (runtime::WireField written; reader.Next(written);) {
    const runtime::FieldPlan* field = plan.Find(written);
    if (written.number == runtime::kGivenEmptyMark) kept += written.whole;
    if (field == nullptr) continue;
    if (field->descriptor == plan.metadata) {
      const std::size_t opened = runtime::OpenField(kept, written.number);
      runtime::WireReader metadata(written.bytes);
      for (runtime::WireField part; metadata.Next(part);) {
        if (part.number != ObjectMeta::kManagedFieldsFieldNumber) kept += part.whole;
      }
      runtime::CloseField(kept, opened);
    } else if (field->shape != runtime::FieldPlan::Shape::kSingle ||
               runtime::FindWireField(other, written.number).whole != written.whole) {
      kept += written.whole;
    }
  }
  return runtime::SerializedToValue(plan, kept, gvk);
}

}  // namespace

Excerpt::Excerpt(const Object& whole, absl::FunctionRef<bool(std::string_view)> wanted,
                 ManagedFields managed_fields)
    : whole_(whole) {
  if (!runtime::IsMessageAlone(whole)) return;
  const runtime::MessagePlan& plan = runtime::PlanOf(*whole.message()->GetDescriptor());
  const std::string bytes = runtime::Serialize(*whole.message());
  std::string kept;
  runtime::WireReader reader(bytes);
  for (runtime::WireField written; reader.Next(written);) {
    const runtime::FieldPlan* field = plan.Find(written);
    if (field == nullptr) continue;
    const bool is_metadata = field->descriptor == plan.metadata;
    if (is_metadata && managed_fields == ManagedFields::kSetAside) {
      runtime::AppendBytesField(kept, written.number,
                                SetOwnersAside(written.number, written.bytes));
    } else if (is_metadata || field->json == runtime::FieldRules::INLINE ||
               field->oneof != nullptr || wanted(field->name)) {
      kept += written.whole;
    } else {
      bytes_aside_ += written.whole;
      if (fields_aside_.empty() || fields_aside_.back() != field->descriptor) {
        fields_aside_.push_back(field->descriptor);
      }
    }
  }
  if (bytes_aside_.empty()) return;
  part_ = Kind{.gvk = whole.gvk(), .prototype = whole.message()}.New();
  if (!runtime::Parse(kept, *part_.mutable_message())) part_ = Object();
}

std::string Excerpt::SetOwnersAside(std::uint32_t number, std::string_view metadata) {
  std::string owners;
  std::string rest;
  runtime::WireReader reader(metadata);
  for (runtime::WireField written; reader.Next(written);) {
    (written.number == ObjectMeta::kManagedFieldsFieldNumber ? owners : rest) += written.whole;
  }
  // When a message is parsed, a field that comes twice is merged.
  if (!owners.empty()) runtime::AppendBytesField(bytes_aside_, number, owners);
  return rest;
}

absl::Status Excerpt::Restore(Object& edited) const {
  if (part_.empty()) return absl::OkStatus();
  google::protobuf::Message& message = *edited.mutable_message();
  // JSON has shown the zero values of some.
  for (const auto* field : fields_aside_) message.GetReflection()->ClearField(&message, field);
  if (runtime::Parse(runtime::Serialize(message) + bytes_aside_, message)) return absl::OkStatus();
  return InternalError("the patched object cannot be read");
}

Value ContentOf(const Object& object) {
  if (runtime::IsMessageAlone(object)) {
    const google::protobuf::Message* message = object.message();
    return DifferingContent(runtime::PlanOf(*message->GetDescriptor()),
                            runtime::Serialize(*message), "", object.gvk());
  }
  ObjectMeta metadata = object.metadata();
  metadata.clear_managed_fields();
  Value content = JsonContent(object);
  content.Ensure("apiVersion") = object.gvk().api_version();
  content.Ensure("kind") = object.gvk().kind;
  content.Ensure("metadata") = ToValue(metadata);
  return content;
}

std::pair<Value, Value> ContentsToCompare(const Object* before, const Object& after) {
  if (!runtime::IsMessageAlone(after) || (before != nullptr && before->keeps_json())) {
    return {before != nullptr ? ContentOf(*before) : Value(), ContentOf(after)};
  }
  const runtime::MessagePlan& plan = runtime::PlanOf(*after.message()->GetDescriptor());
  const std::string old = before != nullptr ? runtime::Serialize(*before->message()) : "";
  const std::string now = runtime::Serialize(*after.message());
  return {DifferingContent(plan, old, now, {}), DifferingContent(plan, now, old, {})};
}

}  // namespace keelson
