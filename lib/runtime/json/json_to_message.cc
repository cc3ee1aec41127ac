// SPDX-License-Identifier: Apache-2.0
#include "runtime/json/json_to_message.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "base/members.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/file_options.pb.h"
#include "runtime/json/json_scalars.h"
#include "runtime/json/json_text.h"
#include "runtime/json/kept_json.h"
#include "runtime/json/merge_duplicates.h"
#include "runtime/json/mistyped.h"
#include "runtime/protobuf/empty_mark.h"
#include "runtime/types/annotations.h"
#include "runtime/types/forms.h"

namespace keelson::runtime {
namespace {

constexpr std::size_t kMaxUnknownFields = 100;

// Turns JSON events into protobuf bytes.
//
// Each Take function handles the start of one value. It either writes all of the value, or pushes a
// frame or starts a capture that will. Protobuf fields that were opened for a value are closed when
// it is complete.
class JsonTranscoder final : public JsonHandler {
 public:
  using Type = JsonToken::Type;

  JsonTranscoder(const MessagePlan& root, DecodeReport* report)
      : root_(root), report_(report), lossless_(IsLossless(root)) {
    frames_.reserve(16);
    opened_.reserve(32);
    seen_.reserve(256);
  }

  bool Null() override { return capture_ ? capture_->Null() : Take({Type::kNull}); }
  bool Bool(bool value) override {
    return capture_ ? capture_->Bool(value) : Take({Type::kBool, value ? "true" : "false"});
  }
  bool Number(std::string_view text) override {
    return capture_ ? capture_->Number(text) : Take({Type::kNumber, text});
  }
  bool String(std::string_view text) override {
    return capture_ ? capture_->String(text) : Take({Type::kString, text});
  }
  bool StartMap() override { return Start(Type::kMap); }
  bool StartArray() override { return Start(Type::kArray); }
  bool EndMap() override { return (!capture_ || capture_->EndMap()) && End(); }
  bool EndArray() override { return (!capture_ || capture_->EndArray()) && End(); }

  bool Key(std::string_view key) override {
    if (capture_) return capture_->Key(key);
    Frame& frame = frames_.back();
    frame.key = key;
    if (frame.message == nullptr) {
      map_keys_.push_back(key);
      return true;
    }
    const auto found = frame.message->members.find(key);
    frame.member = found == frame.message->members.end() ? FindInOtherCase(*frame.message, key)
                                                         : &found->second;
    if (frame.member != nullptr) {
      Seen& seen = seen_[frame.first_seen + frame.member->index];
      if (std::exchange(seen, Seen::kKey) != Seen::kNo) NoteDuplicate();
    } else if (report_ != nullptr && report_->unknown_fields.size() < kMaxUnknownFields &&
               !(frame.keeps && IsOpenEnded(*frame.message))) {
      report_->unknown_fields.push_back(Path());
    }
    return true;
  }

  // Set once a handler has returned false.
  const absl::Status& error() const { return error_; }
  // If so, the bytes are not to be used: protobuf would join lists that JSON replaces.
  bool has_duplicates() const { return has_duplicates_; }
  // The path of the first field that came twice, or empty.
  const std::string& repeated_field() const { return repeated_field_; }

  // The messages in lists and maps so far.
  std::size_t items() const { return items_; }

  std::string TakeBytes() { return std::move(out_); }

 private:
  enum class Seen : std::uint8_t { kNo, kKey, kChosenOfOneof };

  // An open JSON object or array: a message, or else a list or map field.
  struct Frame {
    const MessagePlan* message = nullptr;
    const FieldPlan* field = nullptr;
    // Whether what its fields cannot hold is kept beside them.
    bool keeps = false;
    // The sizes of the three stacks when it started.
    std::size_t first_opened = 0;
    std::size_t first_seen = 0;
    std::size_t first_key = 0;
    // What is being read. An unknown key has no member.
    const MemberPlan* member = nullptr;
    std::string_view key;
    std::size_t index = 0;
  };

  // Null unless the root's file asks for it, and there is one.
  const MemberPlan* FindInOtherCase(const MessagePlan& plan, std::string_view key) const {
    if (!root_.descriptor->file()->options().GetExtension(api::ignore_key_case)) return nullptr;
    const MemberPlan* first = nullptr;
    for (const auto& [name, member] : plan.members) {
      if (!absl::EqualsIgnoreCase(ToAbsl(name), ToAbsl(key))) continue;
      if (first == nullptr || member.index < first->index) first = &member;
    }
    return first;
  }

  void NoteDuplicate() {
    has_duplicates_ = true;
    if (repeated_field_.empty()) repeated_field_ = Path();
  }

  bool Start(Type type) {
    if (!capture_ && !Take({type})) return false;
    if (!capture_) return true;
    ++capture_depth_;
    return type == Type::kMap ? capture_->StartMap() : capture_->StartArray();
  }

  bool End() {
    if (capture_) {
      if (--capture_depth_ > 0) return true;
      capture_.reset();
      if (!skipped_.empty() && frames_.back().keeps) KeepMember(out_, frames_.back().key, skipped_);
      skipped_.clear();
    } else {
      if (frames_.back().index == 0) MarkIfEmptyMember();
      const auto keys = map_keys_.begin() + static_cast<std::ptrdiff_t>(frames_.back().first_key);
      std::sort(keys, map_keys_.end());
      has_duplicates_ |= std::adjacent_find(keys, map_keys_.end()) != map_keys_.end();
      map_keys_.erase(keys, map_keys_.end());
      seen_.resize(frames_.back().first_seen);
      frames_.pop_back();
    }
    CompleteValue();
    return true;
  }

  // The last frame is ending, and held nothing.
  void MarkIfEmptyMember() {
    const FieldPlan* field = frames_.back().field;
    if (field == nullptr || frames_.size() < 2) return;
    const Frame& owner = frames_[frames_.size() - 2];
    if (owner.member == nullptr || owner.member->field != field) return;
    if (owner.keeps) {
      KeepMember(out_, field->name, field->shape == FieldPlan::Shape::kList ? "[]" : "{}");
    } else if (IsBuiltIn(*field->descriptor->file())) {
      AppendGivenEmpty(out_, field->number);
    }
  }

  bool Take(const JsonToken& token) {
    const std::size_t depth = frames_.size();
    const absl::Status status = depth == 0 ? TakeMessage(root_, token) : TakeInFrame(token);
    if (!status.ok()) {
      error_ = DecodingError(Failed(), ToStd(status.message()));
      return false;
    }
    if (frames_.size() == depth && !capture_) CompleteValue();
    return true;
  }

  void CompleteValue() {
    const std::size_t keep = frames_.empty() ? 0 : frames_.back().first_opened;
    for (; opened_.size() > keep; opened_.pop_back()) CloseField(out_, opened_.back());
    if (!frames_.empty()) ++frames_.back().index;
  }

  absl::Status TakeInFrame(const JsonToken& token) {
    const Frame& frame = frames_.back();
    if (frame.keeps) KeepScalar(frame, token);
    if (frame.message != nullptr) return TakeMember(frame.member, token);
    if (frame.field->HasMessageItems()) ++items_;
    if (frame.field->shape == FieldPlan::Shape::kList) return TakeElement(*frame.field, token);
    Open(frame.field->number);
    AppendBytesField(out_, 1, frame.key);
    return TakeElement(frame.field->map_value(), token);
  }

  // Keeps a scalar that the field for it, if there is one, would not give back.
  void KeepScalar(const Frame& frame, const JsonToken& token) {
    if (token.type == Type::kMap || token.type == Type::kArray) return;
    const FieldPlan* field = frame.member != nullptr ? frame.member->field : frame.field;
    if (field == nullptr) {
      if (frame.member == nullptr) KeepMember(out_, frame.key, token);
    } else if (frame.message != nullptr && IsLeftOut(*field, token)) {
      KeepMember(out_, field->name, token);
    } else if (token.type == Type::kNumber &&
               field->element().type == FieldDescriptor::TYPE_DOUBLE &&
               IsRoundedInteger(token.text)) {
      const bool in_list = field->shape == FieldPlan::Shape::kList;
      KeepInteger(out_, *field, in_list ? Cat(frame.index) : Cat(frame.key), token.text);
    }
  }

  static bool IsLeftOut(const FieldPlan& field, const JsonToken& token) {
    if (token.type == Type::kNull) return true;
    return field.json == FieldRules::OMIT_EMPTY &&
           token.text == (token.type == Type::kNumber ? "0" : "");
  }

  absl::Status TakeMember(const MemberPlan* member, const JsonToken& token) {
    if (token.type == Type::kNull && !HoldsNull(member)) return absl::OkStatus();
    if (member == nullptr) {
      if (token.type == Type::kMap || token.type == Type::kArray) capture_.emplace(skipped_);
      return absl::OkStatus();
    }
    if (member->field == nullptr) {
      return token.type == Type::kString ? absl::OkStatus() : MistypedError(token, "string");
    }
    if (member->field->oneof != nullptr) KEELSON_RETURN_IF_ERROR(Choose(*member));
    for (const std::uint32_t number : member->within) Open(number);
    return TakeField(*member->field, token);
  }

  static bool HoldsNull(const MemberPlan* member) {
    return member != nullptr && member->field != nullptr && member->field->HoldsNull();
  }

  // Protobuf would keep the last member of a oneof, and drop the others.
  absl::Status Choose(const MemberPlan& chosen) {
    const Frame& frame = frames_.back();
    for (const auto& [name, other] : frame.message->members) {
      if (seen_[frame.first_seen + other.index] == Seen::kChosenOfOneof &&
          other.field->oneof == chosen.field->oneof) {
        return BadRequestError(Cat("may not be set together with ", name));
      }
    }
    seen_[frame.first_seen + chosen.index] = Seen::kChosenOfOneof;
    return absl::OkStatus();
  }

  absl::Status TakeField(const FieldPlan& field, const JsonToken& token) {
    if (field.shape == FieldPlan::Shape::kSingle) return TakeElement(field, token);
    if (token.type != JsonTypeOf(field)) {
      return MistypedError(token, field.shape == FieldPlan::Shape::kList ? "a list" : "a map");
    }
    Push(nullptr, &field);
    return absl::OkStatus();
  }

  absl::Status TakeElement(const FieldPlan& field, const JsonToken& token) {
    if (field.message == nullptr) return AppendScalarField(out_, field, token);
    Open(field.number);
    const bool is_scalar = token.type != Type::kMap && token.type != Type::kArray;
    if (is_scalar && Keeps() && field.message->form != Form::kRawJson) {
      return TakeSpelled(*field.message, token);
    }
    return TakeMessage(*field.message, token);
  }

  // A message that is a scalar in JSON, which is to be written as it was read.
  absl::Status TakeSpelled(const MessagePlan& plan, const JsonToken& token) {
    const std::size_t start = out_.size();
    if (absl::Status taken = TakeMessage(plan, token); !taken.ok()) {
      out_.resize(start);
      if (!AppendStandIn(out_, plan.form, token)) return taken;
    }
    KeepSpelling(out_, start, plan, token);
    return absl::OkStatus();
  }

  absl::Status TakeMessage(const MessagePlan& plan, const JsonToken& token) {
    if (token.type == Type::kNull && plan.form != Form::kValue) return absl::OkStatus();
    switch (plan.form) {
      case Form::kObject:
      case Form::kTimestamp:
      case Form::kSeconds:
      case Form::kWrapper:
        if (token.type == Type::kMap) return TakeFields(plan);
        if (plan.form == Form::kWrapper) return AppendScalarField(out_, plan.fields[0], token);
        if (plan.form == Form::kObject || token.type != Type::kString) break;
        return AppendFieldsOfText(out_, plan.form, token.text);
      case Form::kQuantity:
        if (token.type == Type::kNumber) return AppendFieldsOfText(out_, plan.form, token.text);
        [[fallthrough]];
      case Form::kTime:
      case Form::kMicroTime:
      case Form::kDuration:
        if (token.type != Type::kString) break;
        return AppendFieldsOfText(out_, plan.form, token.text);
      case Form::kIntOrString:
        if (token.type != Type::kNumber && token.type != Type::kString) break;
        AppendNumberField(out_, 1, WireType::kVarint, token.type == Type::kString ? 1 : 0);
        return AppendScalarField(out_, plan.fields[token.type == Type::kString ? 2 : 1], token);
      case Form::kRawJson:
        TakeRaw(plan.fields[0], token);
        return absl::OkStatus();
      case Form::kList:
        if (token.type == Type::kMap &&
            plan.descriptor->well_known_type() == Descriptor::WELLKNOWNTYPE_LISTVALUE) {
          return TakeFields(plan);
        }
        return TakeField(plan.fields[0], token);
      case Form::kUnion:
        return TakeUnion(plan, token);
      case Form::kValue:
        return TakeValue(plan, token);
    }
    return MistypedError(token, plan.descriptor->name());
  }

  absl::Status TakeFields(const MessagePlan& plan) {
    Push(&plan, nullptr);
    return absl::OkStatus();
  }

  void TakeRaw(const FieldPlan& field, const JsonToken& token) {
    Open(field.number);
    if (token.type == Type::kMap || token.type == Type::kArray) {
      capture_.emplace(out_);
    } else if (token.type == Type::kString) {
      AppendJsonString(out_, token.text);
    } else {
      out_ += token.text;
    }
  }

  absl::Status TakeUnion(const MessagePlan& plan, const JsonToken& token) {
    const auto chosen = std::ranges::find(plan.fields, token.type, JsonTypeOf);
    if (chosen == plan.fields.end()) return MistypedError(token, plan.descriptor->name());
    if (const FieldPlan* flag = plan.UnionFlag(); flag != nullptr && flag != &*chosen) {
      AppendNumberField(out_, flag->number, WireType::kVarint, 1);
    }
    return TakeField(*chosen, token);
  }

  absl::Status TakeValue(const MessagePlan& plan, const JsonToken& token) {
    // The number of google.protobuf.Value's field for each JsonToken::Type.
    constexpr std::array<std::uint32_t, 6> kNumbers = {1, 4, 2, 3, 6, 5};
    if (token.type == Type::kNumber && IsRoundedInteger(token.text)) {
      return BadRequestError(
          Cat("a google.protobuf.Value cannot hold ", token.text, " exactly; give it as a string"));
    }
    return TakeField(*plan.by_number[kNumbers.at(static_cast<std::size_t>(token.type))], token);
  }

  // Whether it is an integer of 64 bits that would not be written back as it is.
  static bool IsRoundedInteger(std::string_view text) {
    constexpr std::size_t kExactDigits = 15;
    return text.size() > kExactDigits && ParseJsonInt(text) &&
           ToJson(Value(ParseJsonDouble(text))) != text;
  }

  void Open(std::uint32_t number) { opened_.push_back(OpenField(out_, number)); }

  bool Keeps() const { return frames_.empty() ? lossless_ : frames_.back().keeps; }

  void Push(const MessagePlan* message, const FieldPlan* field) {
    frames_.push_back({.message = message,
                       .field = field,
                       .keeps = Keeps() && (message == nullptr || KeepsJsonInside(*message)),
                       .first_opened = opened_.size(),
                       .first_seen = seen_.size(),
                       .first_key = map_keys_.size()});
    if (message != nullptr) seen_.resize(seen_.size() + message->members.size());
  }

  std::string Path() const {
    std::string path;
    for (const Frame& frame : frames_) {
      if (frame.field != nullptr && frame.field->shape == FieldPlan::Shape::kList) {
        AppendPathIndex(path, frame.index);
      } else {
        AppendPathKey(path, frame.key);
      }
    }
    return path;
  }

  FailedField Failed() const {
    FailedField at{.path = Path()};
    for (const Frame& frame : frames_) {
      if (frame.member == nullptr) continue;
      at.owner = frame.message;
      at.field = frame.member->field;
      AppendPathKey(at.names, frame.key);
    }
    return at;
  }

  const MessagePlan& root_;
  DecodeReport* report_;
  bool lossless_;
  std::string out_;
  std::vector<Frame> frames_;
  std::vector<std::size_t> opened_;
  // For each member of each open message, whether its key has come.
  std::vector<Seen> seen_;
  std::vector<std::string_view> map_keys_;
  // Takes every event inside embedded JSON, or inside an unknown field.
  std::optional<JsonTextWriter> capture_;
  int capture_depth_ = 0;
  std::string skipped_;
  std::size_t items_ = 0;
  bool has_duplicates_ = false;
  std::string repeated_field_;
  absl::Status error_;
};

absl::Status ParseTranscoded(std::string_view bytes, Message& message) {
  if (Parse(bytes, message)) return absl::OkStatus();
  return BadRequestError(Cat("nested deeper than ", kMaxMessageDepth, " levels, or over 2 GiB"));
}

}  // namespace

absl::Status JsonToMessage(std::string_view text, Message& message, DecodeReport* report) {
  JsonTranscoder transcoder(PlanOf(*message.GetDescriptor()), report);
  const absl::Status status = ReadJson(text, transcoder);
  KEELSON_RETURN_IF_ERROR(transcoder.error());
  if (!status.ok()) return BadRequestError(ToStd(status.message()));
  if (!transcoder.has_duplicates()) return ParseTranscoded(transcoder.TakeBytes(), message);

  if (report != nullptr) {
    KEELSON_RETURN_IF_ERROR(ParseJson(text, {.duplicates = &report->duplicate_fields}).status());
  }
  KEELSON_ASSIGN_OR_RETURN(const Value merged, ParseJsonMergingDuplicates(text));
  return ValueToMessage(merged, message, nullptr);
}

absl::Status ValueToMessage(const Value& value, Message& message, DecodeReport* report) {
  KEELSON_ASSIGN_OR_RETURN(const std::string bytes,
                           ValueToBytes(value, PlanOf(*message.GetDescriptor()), report));
  return ParseTranscoded(bytes, message);
}

absl::StatusOr<std::string> ValueToBytes(const Value& value, const MessagePlan& plan,
                                         DecodeReport* report) {
  JsonTranscoder transcoder(plan, report);
  if (!ReplayValue(value, transcoder)) return transcoder.error();
  // The keys of a Value are unique, so these differ in case.
  if (!transcoder.repeated_field().empty()) {
    return BadRequestError(Cat(transcoder.repeated_field(), ": given twice, in two spellings"));
  }
  return transcoder.TakeBytes();
}

std::size_t CountItems(std::string_view text, const MessagePlan& plan) {
  JsonTranscoder transcoder(plan, nullptr);
  ReadJson(text, transcoder).IgnoreError();
  return transcoder.items();
}

std::size_t CountItems(const Value& value, const MessagePlan& plan) {
  JsonTranscoder transcoder(plan, nullptr);
  ReplayValue(value, transcoder);
  return transcoder.items();
}

}  // namespace keelson::runtime
