// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/body_limits.h"

#include <algorithm>

#include "base/strings.h"
#include "base/value_count.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/envelope.h"
#include "runtime/json/json_to_message.h"
#include "runtime/protobuf/protobuf_wire.h"
#include "runtime/types/plan.h"

namespace keelson {
namespace runtime {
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

struct Counts {
  std::size_t values = 0;
  std::size_t items = 0;
};

absl::Status Judge(const Counts& counts, const Counts& most) {
  if (counts.items > most.items) {
    return MakeError(Reason::kRequestEntityTooLarge,
                     Cat("too many objects in lists and maps: the limit is ", most.items));
  }
  if (counts.values > most.values) {
    return MakeError(Reason::kRequestEntityTooLarge,
                     Cat("too many values: the limit is ", most.values));
  }
  return absl::OkStatus();
}

// This and the next leave a count at zero, or stop counting, where the verdict is already certain.
Counts CountTree(const Value& value, const MessagePlan& plan, const Counts& most) {
  const std::size_t values = CountValues(value);
  return {values, values > most.items ? CountItems(value, plan) : 0};
}

void CountProtobuf(std::string_view bytes, const MessagePlan& plan, int depth, Counts& counts,
                   const Counts& most) {
  if (depth > kMaxMessageDepth) return;
  WireReader reader(bytes);
  for (WireField written; counts.values <= most.values && reader.Next(written);) {
    const FieldPlan* field = plan.Find(written);
    if (field != nullptr && field->message != nullptr) {
      if (!plan.descriptor->options().map_entry()) ++counts.values;
      if (field->HasMessageItems()) ++counts.items;
      CountProtobuf(written.bytes, *field->message, depth + 1, counts, most);
    } else if (field != nullptr && plan.form == Form::kRawJson) {
      counts.values += CountJsonValues(written.bytes, most.values);
    } else {
      counts.values += ValuesInWireField(field, written);
    }
  }
}

absl::Status CheckBytes(std::string_view bytes, Format format, const MessagePlan& plan,
                        const Counts& most) {
  if (format == Format::kJson) return Judge({.items = CountItems(bytes, plan)}, most);
  if (format == Format::kYaml) {
    return Judge(CountTree(ParseYaml(bytes).value_or(Value()), plan, most), most);
  }
  Counts counts;
  CountProtobuf(OpenEnvelope(bytes).value_or(Envelope()).message, plan, 0, counts, most);
  return Judge(counts, most);
}

absl::Status CheckListBytes(std::string_view bytes, Format format, const MessagePlan& item,
                            const Counts& most) {
  // A kind need not have a list type, and all of them look alike.
  MessagePlan list{.descriptor = meta::v1::List::descriptor()};
  list.fields.push_back({.message = &item,
                         .number = meta::v1::List::kItemsFieldNumber,
                         .type = FieldDescriptor::TYPE_MESSAGE,
                         .wire = WireType::kBytes,
                         .shape = FieldPlan::Shape::kList});
  list.members["items"] = {.field = list.fields.data()};
  return CheckBytes(bytes, format, list, most);
}

}  // namespace
}  // namespace runtime

BodyLimits::BodyLimits(std::size_t max_bytes)
    : most_values_(std::max(max_bytes, runtime::kLeastBodyLimit) / runtime::kBytesPerValue),
      most_items_(std::max(max_bytes, runtime::kLeastBodyLimit) / runtime::kBytesPerItem) {}

absl::Status BodyLimits::CheckValues(std::string_view bytes, Format format) const {
  if (format == Format::kProtobuf || runtime::TooShortFor(most_values_, bytes, format)) {
    return absl::OkStatus();
  }
  const std::size_t values = format == Format::kJson ? CountJsonValues(bytes, most_values_)
                                                     : CountYamlValues(bytes, most_values_);
  return runtime::Judge({.values = values}, {most_values_, most_items_});
}

absl::Status BodyLimits::CheckItems(std::string_view bytes, Format format, const Kind& kind) const {
  if (runtime::TooShortFor(most_items_, bytes, format)) return absl::OkStatus();
  return runtime::CheckBytes(bytes, format, runtime::PlanOfKind(kind), {most_values_, most_items_});
}

absl::Status BodyLimits::CheckListItems(std::string_view bytes, Format format,
                                        const Kind& kind) const {
  if (runtime::TooShortFor(most_items_, bytes, format)) return absl::OkStatus();
  return runtime::CheckListBytes(bytes, format, runtime::PlanOfKind(kind),
                                 {most_values_, most_items_});
}

absl::Status BodyLimits::Check(const Value& value, const Kind& kind, const Object* before) const {
  const runtime::MessagePlan& plan = runtime::PlanOfKind(kind);
  const runtime::Counts most{most_values_, most_items_};
  runtime::Counts counts = CountTree(value, plan, most);
  if (before != nullptr && !Judge(counts, most).ok()) {
    const runtime::Counts had = CountTree(ToValue(*before), plan, most);
    if (counts.values <= had.values) counts.values = 0;
    if (counts.items <= had.items) counts.items = 0;
  }
  return Judge(counts, most);
}

}  // namespace keelson
