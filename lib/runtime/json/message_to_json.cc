// SPDX-License-Identifier: Apache-2.0
#include "runtime/json/message_to_json.h"

#include <bit>
#include <charconv>
#include <cmath>
#include <type_traits>
#include <vector>

#include "absl/strings/escaping.h"
#include "base/strings.h"
#include "keelson/meta/time.h"
#include "runtime/json/json_text.h"
#include "runtime/json/kept_json.h"
#include "runtime/protobuf/empty_mark.h"
#include "runtime/protobuf/protobuf_format.h"
#include "runtime/types/annotations.h"
#include "runtime/types/forms.h"

namespace keelson::runtime {
namespace {

void PutKind(JsonHandler& sink, const GroupVersionKind& gvk) {
  if (gvk.kind.empty()) return;
  sink.Key("kind");
  sink.String(gvk.kind);
  sink.Key("apiVersion");
  sink.String(gvk.api_version());
}

// Walks what Serialize wrote. `Sink` is JsonTextWriter or ValueBuilder.
template <typename Sink>
class JsonEmitter {
 public:
  explicit JsonEmitter(Sink& sink, Embedded embedded = Embedded::kBare)
      : sink_(sink), embedded_(embedded) {
    spans_.reserve(128);
  }

  void PutRoot(const MessagePlan& plan, std::string_view bytes, const GroupVersionKind& gvk) {
    if (plan.form != Form::kObject) return PutMessage(plan, bytes);
    sink_.StartMap();
    PutKind(sink_, gvk);
    PutMembers(plan, bytes);
    sink_.EndMap();
  }

  // Writes `[]` or `{}` in place of null, where that was read.
  void KeepGivenEmpty() { as_given_ = true; }

 private:
  static constexpr bool kIsText = std::is_same_v<Sink, JsonTextWriter>;

  // Adds a span for each field of the plan, from its first occurrence to the end of its last, and
  // returns where they start. JSON's order is not the wire's.
  std::size_t PushSpans(const MessagePlan& plan, std::string_view bytes) {
    const std::size_t first = spans_.size();
    spans_.resize(first + plan.fields.size());
    WireReader reader(bytes);
    for (WireField written; reader.Next(written);) {
      const FieldPlan* field = plan.Find(written);
      if (field == nullptr) continue;
      std::string_view& span = spans_[first + static_cast<std::size_t>(field - plan.fields.data())];
      span = {span.empty() ? written.whole.data() : span.data(),
              written.whole.data() + written.whole.size()};
    }
    return first;
  }

  void PutMembers(const MessagePlan& plan, std::string_view bytes) {
    const std::size_t first = PushSpans(plan, bytes);
    std::size_t next = first;
    for (const FieldPlan& field : plan.fields) {
      const std::string_view span = spans_[next++];
      if (span.empty() && field.json == FieldRules::OPTIONAL && &field != plan.items) continue;
      if (field.shape == FieldPlan::Shape::kSingle) {
        PutSingleMember(field, span);
      } else if (!span.empty() || &field == plan.items) {
        PutKey(field);
        &field != plan.items&& NamesKind(field) ? PutObjects(field, span) : PutField(field, span);
      } else if (field.json == FieldRules::ALWAYS || field.json == FieldRules::NULLABLE) {
        PutKey(field);
        if (as_given_ && WasGivenEmpty(bytes, field.number)) {
          PutField(field, {});
        } else {
          sink_.Null();
        }
      }
    }
    spans_.resize(first);
  }

  bool NamesKind(const FieldPlan& field) const {
    return embedded_ == Embedded::kWithKind && field.message != nullptr &&
           field.message->metadata != nullptr;
  }

  void PutObjects(const FieldPlan& field, std::string_view span) {
    sink_.StartArray();
    WireReader reader(span);
    for (WireField written; reader.Next(written);) {
      if (written.number != field.number || !field.Accepts(written.type)) continue;
      PutRoot(*field.message, written.bytes, field.message->gvk);
    }
    sink_.EndArray();
  }

  void PutSingleMember(const FieldPlan& field, std::string_view span) {
    WireField value;
    WireReader(span).Next(value);
    if (field.json == FieldRules::INLINE) return PutMembers(*field.message, value.bytes);
    const bool empty = value.bits == 0 && value.bytes.empty();
    if (field.json == FieldRules::OMIT_EMPTY && field.message == nullptr && empty) return;
    if (field.json == FieldRules::OMIT_ZERO && (empty || IsZeroMessage(field, value.bytes))) return;
    PutKey(field);
    if (field.plain ? (field.type == FieldDescriptor::TYPE_BYTES && empty) : span.empty()) {
      sink_.Null();
    } else {
      PutElement(field, value);
    }
  }

  static bool IsZeroMessage(const FieldPlan& field, std::string_view bytes) {
    return field.message != nullptr &&
           ComparableBytes(*field.message, bytes) == field.message->zero_bytes;
  }

  void PutKey(const FieldPlan& field) {
    if constexpr (kIsText) {
      sink_.Verbatim(field.json_key);
    } else {
      sink_.Key(field.name);
    }
  }

  // `span` may hold other fields too.
  void PutField(const FieldPlan& field, std::string_view span) {
    if (field.shape == FieldPlan::Shape::kSingle) {
      return PutElement(field, FindWireField(span, field.number));
    }
    const bool is_map = field.shape == FieldPlan::Shape::kMap;
    is_map ? sink_.StartMap() : sink_.StartArray();
    WireReader reader(span);
    for (WireField written; reader.Next(written);) {
      if (written.number != field.number || !field.Accepts(written.type)) continue;
      if (is_map) {
        PutEntry(field.map_value(), written.bytes);
      } else if (written.type == field.wire) {
        PutElement(field, written);
      } else {
        WireReader packed(written.bytes);
        for (WireField item{.type = field.wire}; packed.ReadValue(item);) PutElement(field, item);
      }
    }
    is_map ? sink_.EndMap() : sink_.EndArray();
  }

  void PutEntry(const FieldPlan& value_field, std::string_view entry) {
    WireField key;
    WireField value;
    WireReader reader(entry);
    reader.Next(key);
    reader.Next(value);
    sink_.Key(key.bytes);
    PutElement(value_field, value);
  }

  void PutElement(const FieldPlan& field, const WireField& value) {
    if (field.type == FieldDescriptor::TYPE_STRING) {
      sink_.String(value.bytes);
    } else if (field.message != nullptr) {
      PutMessage(*field.message, value.bytes);
    } else if (field.type == FieldDescriptor::TYPE_BYTES) {
      sink_.String(absl::Base64Escape(ToAbsl(value.bytes)));
    } else {
      PutScalar(field, value.bits);
    }
  }

  void PutScalar(const FieldPlan& field, std::uint64_t bits) {
    const auto low = static_cast<std::uint32_t>(bits);
    switch (field.type) {
      case FieldDescriptor::TYPE_BOOL:
        sink_.Bool(bits != 0);
        return;
      case FieldDescriptor::TYPE_ENUM:
        return PutEnum(*field.descriptor->enum_type(), static_cast<std::int32_t>(low));
      case FieldDescriptor::TYPE_DOUBLE:
        if (!std::isfinite(std::bit_cast<double>(bits))) {
          return PutNonFinite(field, std::bit_cast<double>(bits));
        }
        ReplayValue(std::bit_cast<double>(bits), sink_);
        return;
      case FieldDescriptor::TYPE_FLOAT:
        if (std::isfinite(std::bit_cast<float>(low))) return PutNumber(std::bit_cast<float>(low));
        return PutNonFinite(field, std::bit_cast<float>(low));
      case FieldDescriptor::TYPE_INT32:
      case FieldDescriptor::TYPE_SFIXED32:
        return PutNumber(static_cast<std::int32_t>(low));
      case FieldDescriptor::TYPE_INT64:
      case FieldDescriptor::TYPE_SFIXED64:
        return PutNumber(static_cast<std::int64_t>(bits));
      case FieldDescriptor::TYPE_SINT32:
      case FieldDescriptor::TYPE_SINT64:
        return PutNumber(FromZigZag(bits));
      default:
        return PutNumber(bits);
    }
  }

  template <typename Number>
  void PutNumber(Number number) {
    char text[32];
    sink_.Number({text, std::to_chars(text, text + sizeof text, number).ptr});
  }

  // JSON has no such number. A server refuses the string, where it would take null for unset. A
  // built-in object can hold one that came in protobuf, and must stay readable.
  void PutNonFinite(const FieldPlan& field, double number) {
    if (IsBuiltIn(*field.descriptor->file())) {
      sink_.Null();
    } else {
      sink_.String(std::isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity");
    }
  }

  void PutEnum(const google::protobuf::EnumDescriptor& type, std::int32_t number) {
    const google::protobuf::EnumValueDescriptor* value = type.FindValueByNumber(number);
    if (value == nullptr) return PutNumber(number);
    sink_.String(value->name());
  }

  void PutMessage(const MessagePlan& plan, std::string_view bytes) {
    switch (plan.form) {
      case Form::kObject:
        sink_.StartMap();
        PutMembers(plan, bytes);
        sink_.EndMap();
        return;
      case Form::kTime:
      case Form::kMicroTime:
        return PutTime(plan.form, bytes);
      case Form::kDuration:
        sink_.String(FormatGoDuration(
            absl::Nanoseconds(static_cast<std::int64_t>(FindWireField(bytes, 1).bits))));
        return;
      case Form::kQuantity:
        sink_.String(SpellQuantity(FindWireField(bytes, 1).bytes));
        return;
      case Form::kIntOrString:
        return PutField(plan.fields[FindWireField(bytes, 1).bits == 0 ? 1 : 2], bytes);
      case Form::kRawJson:
        return PutRaw(FindWireField(bytes, plan.fields[0].number).bytes);
      case Form::kTimestamp:
      case Form::kSeconds:
        sink_.String(SpellSecondsAndNanos(plan.form, bytes));
        return;
      case Form::kValue:
        if (FindWireField(bytes, 1).number == 0) return PutUnion(plan, bytes);
        sink_.Null();
        return;
      case Form::kWrapper:
      case Form::kList:
        return PutField(plan.fields[0], bytes);
      case Form::kUnion:
        return PutUnion(plan, bytes);
    }
  }

  void PutTime(Form form, std::string_view bytes) {
    const std::optional<absl::Time> time = ReadTime(form, bytes);
    if (!time) {
      sink_.Null();
      return;
    }
    scratch_.clear();
    form == Form::kTime ? AppendRfc3339(scratch_, *time) : AppendRfc3339Micro(scratch_, *time);
    sink_.String(scratch_);
  }

  // The bytes may have come in protobuf, unchecked, and must not break the JSON around them.
  void PutRaw(std::string_view raw) {
    if (raw.empty()) {
      sink_.Null();
      return;
    }
    scratch_.clear();
    if (!IsPlainCompactJson(raw)) {
      JsonTextWriter compact(scratch_);
      if (!ReadJson(raw, compact).ok()) scratch_ = Cat("\"", absl::Base64Escape(ToAbsl(raw)), "\"");
      raw = scratch_;
    }
    if constexpr (kIsText) {
      sink_.Verbatim(raw);
    } else {
      ReadJson(raw, sink_).IgnoreError();
    }
  }

  void PutUnion(const MessagePlan& plan, std::string_view bytes) {
    const FieldPlan* chosen = plan.UnionFlag();
    for (const FieldPlan& field : plan.fields) {
      const WireField value = FindWireField(bytes, field.number);
      const bool set = field.plain ? value.bits != 0 || !value.bytes.empty() : value.number != 0;
      if (set && &field != plan.UnionFlag()) chosen = &field;
    }
    if (chosen != nullptr) return PutField(*chosen, bytes);
    sink_.Null();
  }

  Sink& sink_;
  Embedded embedded_;
  bool as_given_ = false;
  std::vector<std::string_view> spans_;
  std::string scratch_;
};

std::string LosslessJson(const Message& message, const GroupVersionKind& gvk) {
  const Value json = MessageToValue(message, {});
  if (!json.is_map()) return ToJson(json);
  std::string out;
  JsonTextWriter writer(out);
  writer.StartMap();
  PutKind(writer, gvk);
  for (const auto& [key, member] : json.as_map()) {
    writer.Key(key);
    ReplayValue(member, writer);
  }
  writer.EndMap();
  return out;
}

Value BytesToValue(const MessagePlan& plan, std::string_view serialized,
                   const GroupVersionKind& gvk) {
  ValueBuilder builder;
  JsonEmitter(builder).PutRoot(plan, serialized, gvk);
  Value json = builder.Take();
  if (IsLossless(plan)) RestoreKeptJson(plan, serialized, json);
  return json;
}

}  // namespace

std::string MessageToJson(const Message& message, const GroupVersionKind& gvk, Embedded embedded) {
  const MessagePlan& plan = PlanOf(*message.GetDescriptor());
  if (IsLossless(plan)) return LosslessJson(message, gvk);
  const std::string serialized = Serialize(message);
  std::string out;
  out.reserve(2 * serialized.size() + 128);
  JsonTextWriter writer(out);
  JsonEmitter(writer, embedded).PutRoot(plan, serialized, gvk);
  return out;
}

Value MessageToValue(const Message& message, const GroupVersionKind& gvk) {
  return BytesToValue(PlanOf(*message.GetDescriptor()), Serialize(message), gvk);
}

Value ContentOfMessage(const Message& message) {
  const MessagePlan& plan = PlanOf(*message.GetDescriptor());
  const std::string whole = Serialize(message);
  std::string rest;
  WireField field;
  for (WireReader reader(whole); reader.Next(field);) {
    const FieldPlan* known = plan.Find(field);
    if (known == nullptr || known->descriptor != plan.metadata) rest += field.whole;
  }
  Value content = BytesToValue(plan, rest, {});
  content.mutable_map().Erase("metadata");
  return content;
}

Value SerializedToValue(const MessagePlan& plan, std::string_view bytes,
                        const GroupVersionKind& gvk) {
  ValueBuilder builder;
  JsonEmitter emitter(builder);
  emitter.KeepGivenEmpty();
  emitter.PutRoot(plan, bytes, gvk);
  return builder.Take();
}

void AppendJsonStart(std::string& out, const GroupVersionKind& gvk) {
  JsonTextWriter writer(out);
  writer.StartMap();
  PutKind(writer, gvk);
}

}  // namespace keelson::runtime
