// SPDX-License-Identifier: Apache-2.0
#include "runtime/codec/body_limits.h"

#include <algorithm>

#include "base/strings.h"
#include "base/value_count.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "runtime/json/json_to_message.h"
#include "runtime/protobuf/envelope.h"
#include "runtime/protobuf/protobuf_wire.h"
#include "runtime/types/plan.h"

namespace keelson::runtime {
namespace {

// Real objects take 20 bytes or more for a value, and etcd holds only half of the 3 MiB.
constexpr std::size_t kLeastBodyLimit = 3 << 20;
constexpr std::size_t kBytesPerValue = 12;
constexpr std::size_t kBytesPerItem = 48;

// Of a kind with no message, only the metadata becomes messages.
const MessagePlan& PlanOfKind(const Kind& kind) {
  return PlanOf(kind.prototype != nullptr ? *kind.prototype->GetDescriptor()
                                          : *meta::v1::PartialObjectMetadata::descriptor());
}

// Whether the bytes are too few to spell over `count` values, and have no alias to repeat some.
bool TooShortFor(std::size_t count, std::string_view bytes, Format format) {
  if (format != Format::kYaml) return bytes.size() <= count;
  return bytes.size() < count &&
         (bytes.find('&') == std::string_view::npos || bytes.find('*') == std::string_view::npos);
}

// The values in a field that is no message.
std::size_t ValuesInWireField(const FieldPlan* field, const WireField& written) {
  if (field == nullptr) {
    return written.type == WireType::kStartGroup ? written.whole.size() / 2 : 1;
  }
  if (field->shape != FieldPlan::Shape::kList) return 0;  // The message has room for it.
  if (written.type == field->wire) return 1;
  std::size_t count = 0;
  WireReader packed(written.bytes);
  for (WireField number{.type = field->wire}; packed.ReadValue(number);) ++count;
  return count;
}

}  // namespace

BodyLimits::BodyLimits(std::size_t max_bytes)
    : most_{.values = std::max(max_bytes, kLeastBodyLimit) / kBytesPerValue,
            .items = std::max(max_bytes, kLeastBodyLimit) / kBytesPerItem} {}

absl::Status BodyLimits::CheckValues(std::string_view bytes, Format format) const {
  if (format == Format::kProtobuf || TooShortFor(most_.values, bytes, format)) {
    return absl::OkStatus();
  }
  return Judge({.values = format == Format::kJson ? CountJsonValues(bytes, most_.values)
                                                  : CountYamlValues(bytes, most_.values)});
}

absl::Status BodyLimits::CheckItems(std::string_view bytes, Format format, const Kind& kind) const {
  if (TooShortFor(most_.items, bytes, format)) return absl::OkStatus();
  return CheckBytes(bytes, format, PlanOfKind(kind));
}

absl::Status BodyLimits::CheckListItems(std::string_view bytes, Format format,
                                        const Kind& kind) const {
  if (TooShortFor(most_.items, bytes, format)) return absl::OkStatus();
  // A kind need not have a list type, and all of them look alike.
  MessagePlan list{.descriptor = meta::v1::List::descriptor()};
  list.fields.push_back({.message = &PlanOfKind(kind),
                         .number = meta::v1::List::kItemsFieldNumber,
                         .type = FieldDescriptor::TYPE_MESSAGE,
                         .wire = WireType::kBytes,
                         .shape = FieldPlan::Shape::kList});
  list.members["items"] = {.field = list.fields.data()};
  return CheckBytes(bytes, format, list);
}

absl::Status BodyLimits::Check(const Value& value, const Kind& kind, const Object* before) const {
  Counts counts = CountTree(value, PlanOfKind(kind));
  if (before != nullptr && !Judge(counts).ok()) {
    const Counts had = CountTree(ToValue(*before), PlanOfKind(kind));
    if (counts.values <= had.values) counts.values = 0;
    if (counts.items <= had.items) counts.items = 0;
  }
  return Judge(counts);
}

absl::Status BodyLimits::CheckBytes(std::string_view bytes, Format format,
                                    const MessagePlan& plan) const {
  if (format == Format::kJson) return Judge({.items = CountItems(bytes, plan)});
  if (format == Format::kYaml) return Judge(CountTree(ParseYaml(bytes).value_or(Value()), plan));
  Counts counts;
  CountProtobuf(OpenEnvelope(bytes).value_or(Envelope()).message, plan, 0, counts);
  return Judge(counts);
}

BodyLimits::Counts BodyLimits::CountTree(const Value& value, const MessagePlan& plan) const {
  const std::size_t values = CountValues(value);
  return {values, values > most_.items ? CountItems(value, plan) : 0};
}

void BodyLimits::CountProtobuf(std::string_view bytes, const MessagePlan& plan, int depth,
                               Counts& counts) const {
  if (depth > kMaxMessageDepth) return;
  WireReader reader(bytes);
  for (WireField written; counts.values <= most_.values && reader.Next(written);) {
    const FieldPlan* field = plan.Find(written);
    if (field != nullptr && field->message != nullptr) {
      if (!plan.descriptor->options().map_entry()) ++counts.values;
      if (field->HasMessageItems()) ++counts.items;
      CountProtobuf(written.bytes, *field->message, depth + 1, counts);
    } else if (field != nullptr && plan.form == Form::kRawJson) {
      counts.values += CountJsonValues(written.bytes, most_.values);
    } else {
      counts.values += ValuesInWireField(field, written);
    }
  }
}

absl::Status BodyLimits::Judge(const Counts& counts) const {
  if (counts.items > most_.items) {
    return MakeError(Reason::kRequestEntityTooLarge,
                     Cat("too many objects in lists and maps: the limit is ", most_.items));
  }
  if (counts.values > most_.values) {
    return MakeError(Reason::kRequestEntityTooLarge,
                     Cat("too many values: the limit is ", most_.values));
  }
  return absl::OkStatus();
}

}  // namespace keelson::runtime
