// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/random_object.h"

#include <array>
#include <bit>
#include <limits>
#include <random>
#include <string_view>

#include "base/strings.h"
#include "base/time_range.h"
#include "keelson/base/json.h"
#include "runtime/types/plan.h"

namespace keelson {
namespace runtime {
namespace {

constexpr auto kAwkwardTexts = std::to_array<std::string_view>(
    {"",     "a",  "web-1",      "yes",    "null",   "0644",       "1e3",     "~",
     " x ",  "#",  "key: value", "a\nb\n", "\"\\/",  "<&>",        "é世界",   "\xF0\x9F\x98\x80",
     "\t\r", "<<", "\x01\x7f",   "---",    "\u2028", "2001-01-02", {"\0", 1}, "[{'"});
constexpr auto kSampleQuantities =
    std::to_array<std::string_view>({"0", "1", "250m", "1500m", "-3k", "64Mi", "1536Ki", "12e6"});
constexpr int kMaxRandomDepth = 12;

// Writes random protobuf bytes. It uses no standard distribution, since those differ between
// libraries.
class Randomizer {
 public:
  Randomizer(std::uint64_t seed, const RandomObjectOptions& options)
      : engine_(seed), options_(options) {}

  void Fill(Message& message) {
    std::string bytes;
    AppendMessage(bytes, PlanOf(*message.GetDescriptor()), 0);
    Parse(bytes, message);
  }

  Value Json(int depth) {
    switch (Below(depth < 3 ? 7 : 5)) {
      case 0:
        return depth == 0 ? Value(false) : Value();
      case 1:
        return Below(2) == 0;
      case 2:
        return Integer(64);
      case 3:
        return Fraction();
      case 4:
        return Text();
      case 5: {
        Value::Array items(Count());
        for (Value& item : items) item = Json(depth + 1);
        return items;
      }
      default: {
        Value::Map members;
        for (std::size_t left = Count(); left > 0; --left) {
          const std::string key = Text();
          members[key] = Json(depth + 1);
        }
        return members;
      }
    }
  }

 private:
  std::uint64_t Below(std::uint64_t limit) { return engine_() % limit; }
  std::size_t Count() { return Below(static_cast<std::uint64_t>(options_.max_items) + 1); }
  double Fraction() { return static_cast<double>(Integer(16)) + 0.25; }

  std::string Text() {
    std::string text(kAwkwardTexts[Below(kAwkwardTexts.size())]);
    if (Below(2) == 0) text += kAwkwardTexts[Below(kAwkwardTexts.size())];
    return text;
  }

  std::int64_t Integer(int bits) {
    const std::int64_t largest = std::numeric_limits<std::int64_t>::max() >> (64 - bits);
    const std::array<std::int64_t, 5> choices = {0, 1, largest, -largest - 1,
                                                 static_cast<std::int64_t>(engine_()) % largest};
    return choices[Below(choices.size())];
  }

  std::uint64_t Number(const FieldDescriptor& field) {
    switch (field.cpp_type()) {
      case FieldDescriptor::CPPTYPE_BOOL:
        return Below(2);
      case FieldDescriptor::CPPTYPE_ENUM: {
        const auto count = static_cast<std::uint64_t>(field.enum_type()->value_count());
        return Unsigned(field.enum_type()->value(static_cast<int>(Below(count)))->number());
      }
      case FieldDescriptor::CPPTYPE_FLOAT:
        return std::bit_cast<std::uint32_t>(static_cast<float>(Fraction()));
      case FieldDescriptor::CPPTYPE_DOUBLE:
        return std::bit_cast<std::uint64_t>(Fraction());
      case FieldDescriptor::CPPTYPE_UINT64:  // A Value, and so YAML, holds only 63 bits of one.
        return Unsigned(Integer(64)) >> 1;
      case FieldDescriptor::CPPTYPE_INT64:
        return Unsigned(Integer(64));
      default:
        return Unsigned(Integer(32));
    }
  }

  static std::uint64_t Unsigned(std::int64_t number) { return static_cast<std::uint64_t>(number); }

  void AppendMessage(std::string& out, const MessagePlan& plan, int depth) {
    switch (plan.form) {
      case Form::kTime:
      case Form::kMicroTime:
        AppendNumberField(out, 1, WireType::kVarint, 1 + Below(kLastRfc3339Second));
        if (plan.form == Form::kTime) return;
        return AppendNumberField(out, 2, WireType::kVarint, Below(1000000) * 1000);
      case Form::kQuantity:
        return AppendBytesField(out, 1, kSampleQuantities[Below(kSampleQuantities.size())]);
      case Form::kIntOrString:
        if (Below(2) == 0) return AppendElement(out, plan.fields[1], depth);
        AppendNumberField(out, 1, WireType::kVarint, 1);
        return AppendElement(out, plan.fields[2], depth);
      case Form::kRawJson:
        return AppendBytesField(out, plan.fields[0].number, ToJson(Json(0)));
      case Form::kTimestamp:
      case Form::kSeconds:
        AppendNumberField(out, 1, WireType::kVarint, Below(kLastRfc3339Second));
        return AppendNumberField(out, 2, WireType::kVarint, Below(1'000'000'000));
      case Form::kValue:
      case Form::kUnion:
        return AppendUnion(out, plan, depth);
      default:
        for (const FieldPlan& field : plan.fields) {
          if (ShouldSet(depth)) AppendField(out, field, depth);
        }
    }
  }

  bool ShouldSet(int depth) {
    const double chance = options_.density * (kMaxRandomDepth - depth) / kMaxRandomDepth;
    return static_cast<double>(Below(1000)) < chance * 1000;
  }

  void AppendUnion(std::string& out, const MessagePlan& plan, int depth) {
    const FieldPlan& chosen = plan.fields[Below(plan.fields.size())];
    if (const FieldPlan* flag = plan.UnionFlag(); flag != nullptr && flag != &chosen) {
      AppendNumberField(out, flag->number, WireType::kVarint, 1);
    }
    AppendElement(out, chosen, depth);
  }

  void AppendField(std::string& out, const FieldPlan& field, int depth) {
    if (field.shape == FieldPlan::Shape::kSingle) return AppendElement(out, field, depth);
    for (std::size_t left = Count(); left > 0; --left) AppendElement(out, field, depth + 1);
  }

  void AppendElement(std::string& out, const FieldPlan& field, int depth) {
    if (field.wire != WireType::kBytes) {
      return AppendNumberField(out, field.number, field.wire, Number(*field.descriptor));
    }
    if (field.message == nullptr) {
      const bool binary = field.type == FieldDescriptor::TYPE_BYTES;
      return AppendBytesField(out, field.number, Cat(Text(), binary ? "\xff" : ""));
    }
    const std::size_t opened = OpenField(out, field.number);
    if (field.shape == FieldPlan::Shape::kMap) {
      for (const FieldPlan& part : field.message->fields) AppendElement(out, part, depth);
    } else {
      // A type that holds many of itself would otherwise grow very large.
      const bool recursive = field.message->descriptor == field.descriptor->containing_type() ||
                             field.message->form == Form::kValue;
      AppendMessage(out, *field.message, depth + (recursive ? 4 : 1));
    }
    CloseField(out, opened);
  }

  std::mt19937_64 engine_;
  RandomObjectOptions options_;
};

}  // namespace
}  // namespace runtime

Object RandomObject(const Kind& kind, std::uint64_t seed, const RandomObjectOptions& options) {
  runtime::Randomizer randomizer(seed, options);
  Object object = kind.New();
  if (auto* unstructured = object.TryAs<Unstructured>()) {
    randomizer.Fill(*unstructured->mutable_metadata());
    for (const char* key : {"data", "spec", "status"}) {
      unstructured->mutable_content().Ensure(key) = randomizer.Json(0);
    }
  } else {
    randomizer.Fill(*object.mutable_message());
  }
  return object;
}

}  // namespace keelson
