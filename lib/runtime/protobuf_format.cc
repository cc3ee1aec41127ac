// SPDX-License-Identifier: Apache-2.0
#include "runtime/protobuf_format.h"

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/meta/errors.h"
#include "runtime/forms.h"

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
    } else if (plan.form == Forms::TIME || plan.form == Forms::MICRO_TIME) {
      if (const auto time = ReadTime(plan.form, bytes)) AppendTimeFields(out_, plan.form, *time);
    } else if (plan.form == Forms::QUANTITY) {
      WriteQuantity(plan, FindWireField(bytes, 1).bytes);
    } else if (plan.form == Forms::RAW_JSON && comparable_) {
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

// Refuses what Go would refuse and the generated parser would let through.
class ProtobufChecker {
 public:
  bool Check(const MessagePlan& plan, std::string_view bytes, int depth) {
    if (depth > kMaxMessageDepth) {
      return Fail(Cat("nested deeper than ", kMaxMessageDepth, " levels"));
    }
    WireReader reader(bytes);
    for (WireField written; reader.Next(written);) {
      if (!CheckField(plan, written, depth)) return false;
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
  bool CheckField(const MessagePlan& plan, const WireField& written, int depth) {
    const FieldPlan* field = plan.Find(written);
    if (field == nullptr) {
      field = plan.Search(written.number);
      if (field == nullptr) return true;
      Fail(Cat("wrong wire type ", static_cast<int>(written.type)));
    } else if (field->message == nullptr || Check(*field->message, written.bytes, depth + 1)) {
      return true;
    }
    if (plan.form == Forms::OBJECT && field->json != FieldRules::INLINE &&
        !plan.descriptor->options().map_entry()) {
      path_ = Cat(field->name, path_.empty() ? "" : ".", path_);
    }
    return false;
  }

  bool CheckForm(Forms::Form form, std::string_view bytes) {
    if (bytes.empty()) return true;
    if (form == Forms::QUANTITY) {
      const std::string_view text = FindWireField(bytes, 1).bytes;
      const absl::StatusOr<std::string> canonical = CanonicalQuantity(text);
      if (!canonical.ok()) return Fail(std::string(canonical.status().message()));
      needs_respelling_ |= *canonical != text;
    } else if (form == Forms::TIME || form == Forms::MICRO_TIME) {
      const std::uint64_t nanos = FindWireField(bytes, 2).bits;
      needs_respelling_ |= (form == Forms::TIME ? nanos : nanos % 1000) != 0;
    }
    return true;
  }

  bool Fail(std::string problem) {
    problem_ = std::move(problem);
    return false;
  }

  std::string path_;
  std::string problem_;
  bool needs_respelling_ = false;
};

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
  ProtobufChecker checker;
  if (!checker.Check(PlanOf(*message.GetDescriptor()), bytes, 0)) return checker.error();
  if (!Parse(bytes, message) ||
      (checker.needs_respelling() && !Parse(ToProtobuf(message), message))) {
    return BadRequestError("protobuf: malformed");
  }
  return absl::OkStatus();
}

absl::Status NoProtobufFormError(const GroupVersionKind& gvk) {
  return MakeError(Reason::kNotAcceptable,
                   Cat(gvk.ToString(), " has no protobuf form; use JSON or YAML"));
}

}  // namespace keelson::runtime
