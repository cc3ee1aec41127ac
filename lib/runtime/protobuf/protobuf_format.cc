// SPDX-License-Identifier: Apache-2.0
#include "runtime/protobuf/protobuf_format.h"

#include <algorithm>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "runtime/protobuf/empty_mark.h"
#include "runtime/types/forms.h"

namespace keelson::runtime {
namespace {

// Rewrites what Serialize wrote: adds the fields that Go always writes, and gives times and
// quantities their one spelling.
class Canonicalizer {
 public:
  // With `comparable`, quantities and embedded JSON are reduced to their meaning.
  Canonicalizer(std::string& out, bool comparable) : out_(out), comparable_(comparable) {}

  void Write(const MessagePlan& plan, std::string_view bytes) {
    if (bytes.empty()) {
      out_ += plan.zero_bytes;
    } else if (plan.form == Form::kTime || plan.form == Form::kMicroTime) {
      if (const auto time = ReadTime(plan.form, bytes)) AppendTimeFields(out_, plan.form, *time);
    } else if (plan.form == Form::kQuantity) {
      WriteQuantity(plan, FindWireField(bytes, 1).bytes);
    } else if (plan.form == Form::kRawJson && comparable_) {
      WriteRawMeaning(FindWireField(bytes, plan.fields[0].number).bytes);
    } else {
      WriteFields(plan, bytes);
    }
  }

 private:
  void WriteFields(const MessagePlan& plan, std::string_view bytes) {
    auto pending = plan.always_written.begin();
    const auto fill_up_to = [&](std::uint32_t number) {
      for (; pending != plan.always_written.end() && (*pending)->number <= number; ++pending) {
        if ((*pending)->number != number) out_ += (*pending)->unset_bytes;
      }
    };
    WireReader reader(bytes);
    for (WireField written; reader.Next(written);) {
      if (written.number == kGivenEmptyMark) continue;
      const FieldPlan* field = plan.Find(written);
      fill_up_to(field == nullptr ? UINT32_MAX : written.number);
      if (field != nullptr && field->message != nullptr) {
        const std::size_t opened = OpenField(out_, written.number);
        Write(*field->message, written.bytes);
        CloseField(out_, opened);
      } else if (field == nullptr || !field->plain || field->type != FieldDescriptor::TYPE_BYTES ||
                 !written.bytes.empty()) {
        out_ += written.whole;
      }
    }
    fill_up_to(UINT32_MAX);
  }

  void WriteQuantity(const MessagePlan& plan, std::string_view text) {
    std::string spelled = comparable_ ? QuantityAmount(text) : SpellQuantity(text);
    if (spelled == "0") {
      out_ += plan.zero_bytes;
    } else {
      AppendBytesField(out_, 1, spelled);
    }
  }

  void WriteRawMeaning(std::string_view raw) {
    const absl::StatusOr<Value> value = ParseJson(raw);
    if (!value.ok()) {
      out_ += raw;
    } else if (!value->is_null()) {
      out_ += ToJson(*value);
    }
  }

  std::string& out_;
  bool comparable_;
};

// Refuses what Go would refuse and the generated parser would let through, and copies the rest but
// for the zeros that Go writes for a field that is not set. Parsed, they would look as if someone
// had set them.
class ProtobufChecker {
 public:
  explicit ProtobufChecker(std::string& out) : out_(out) {}

  // Unless `fresh`, the message may be merged into an earlier one, so that a zero replaces a value.
  bool Check(const MessagePlan& plan, std::string_view bytes, int depth, bool fresh) {
    if (depth > kMaxMessageDepth) {
      return Fail(Cat("nested deeper than ", kMaxMessageDepth, " levels"));
    }
    WireReader reader(bytes);
    std::uint32_t highest = 0;
    for (WireField written; reader.Next(written);) {
      if (!CheckField(plan, written, depth, fresh && written.number > highest)) return false;
      highest = std::max(highest, written.number);
    }
    if (!reader.done()) return Fail("malformed or cut short");
    return CheckForm(plan.form, bytes);
  }

  absl::Status error() const {
    return BadRequestError(Cat("protobuf: ", path_, path_.empty() ? "" : ": ", problem_));
  }
  // Whether a quantity or a time is not in its one spelling.
  bool needs_respelling() const { return needs_respelling_; }

 private:
  static bool IsUnsetZero(const FieldPlan& field, const WireField& written) {
    return (field.json == FieldRules::OMIT_EMPTY || field.json == FieldRules::OMIT_ZERO) &&
           written.whole == field.unset_bytes;
  }

  bool CheckField(const MessagePlan& plan, const WireField& written, int depth, bool fresh) {
    const FieldPlan* field = plan.Find(written);
    if (field == nullptr) {
      field = plan.Search(written.number);
      if (field == nullptr) {
        out_ += written.whole;
        return true;
      }
      Fail(Cat("wrong wire type ", static_cast<int>(written.type)));
    } else if (field->message == nullptr) {
      if (!fresh || plan.form != Form::kObject || !IsUnsetZero(*field, written)) {
        out_ += written.whole;
      }
      return true;
    } else {
      const std::size_t opened = OpenField(out_, written.number);
      if (Check(*field->message, written.bytes, depth + 1,
                fresh || field->shape != FieldPlan::Shape::kSingle)) {
        CloseField(out_, opened);
        return true;
      }
    }
    if (plan.form == Form::kObject && field->json != FieldRules::INLINE &&
        !plan.descriptor->options().map_entry()) {
      path_ = Cat(field->name, path_.empty() ? "" : ".", path_);
    }
    return false;
  }

  bool CheckForm(Form form, std::string_view bytes) {
    if (bytes.empty()) return true;
    if (form == Form::kQuantity) {
      const std::string_view text = FindWireField(bytes, 1).bytes;
      const absl::StatusOr<std::string> canonical = CanonicalQuantity(text);
      if (!canonical.ok()) return Fail(std::string(canonical.status().message()));
      needs_respelling_ |= *canonical != text;
    } else if (form == Form::kTime || form == Form::kMicroTime) {
      const std::uint64_t nanos = FindWireField(bytes, 2).bits;
      needs_respelling_ |= (form == Form::kTime ? nanos : nanos % 1000) != 0;
    }
    return true;
  }

  bool Fail(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }

  std::string& out_;
  std::string path_;
  std::string problem_;
  bool needs_respelling_ = false;
};

// Returns whether the message needs respelling.
absl::StatusOr<bool> CheckAndParse(std::string_view bytes, Message& message) {
  std::string checked;
  checked.reserve(bytes.size());
  ProtobufChecker checker(checked);
  if (!checker.Check(PlanOf(*message.GetDescriptor()), bytes, 0, true)) return checker.error();
  if (!Parse(checked, message)) return BadRequestError("protobuf: malformed");
  return checker.needs_respelling();
}

}  // namespace

std::string ToProtobuf(const Message& message) {
  const std::string serialized = Serialize(message);
  std::string out;
  out.reserve(serialized.size() + serialized.size() / 4 + 256);
  Canonicalizer(out, false).Write(PlanOf(*message.GetDescriptor()), serialized);
  return out;
}

std::string ComparableBytes(const MessagePlan& plan, std::string_view serialized) {
  std::string out;
  Canonicalizer(out, true).Write(plan, serialized);
  return out;
}

absl::Status FromProtobuf(std::string_view bytes, Message& message) {
  KEELSON_ASSIGN_OR_RETURN(const bool needs_respelling, CheckAndParse(bytes, message));
  return needs_respelling ? CheckAndParse(ToProtobuf(message), message).status() : absl::OkStatus();
}

absl::Status NoProtobufFormError(const GroupVersionKind& gvk) {
  return MakeError(Reason::kNotAcceptable,
                   Cat(gvk.ToString(), " has no protobuf form; use JSON or YAML"));
}

}  // namespace keelson::runtime
