// SPDX-License-Identifier: Apache-2.0
#include "runtime/types/plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/meta/v1/types.pb.h"
#include "runtime/types/annotations.h"
#include "runtime/types/descriptor_memo.h"

namespace keelson::runtime {
namespace {

constexpr std::uint32_t kMaxIndexedNumber = 255;

WireType WireTypeOf(FieldDescriptor::Type type) {
  switch (type) {
    case FieldDescriptor::TYPE_STRING:
    case FieldDescriptor::TYPE_BYTES:
    case FieldDescriptor::TYPE_MESSAGE:
      return WireType::kBytes;
    case FieldDescriptor::TYPE_DOUBLE:
    case FieldDescriptor::TYPE_FIXED64:
    case FieldDescriptor::TYPE_SFIXED64:
      return WireType::kFixed64;
    case FieldDescriptor::TYPE_FLOAT:
    case FieldDescriptor::TYPE_FIXED32:
    case FieldDescriptor::TYPE_SFIXED32:
      return WireType::kFixed32;
    default:
      return WireType::kVarint;
  }
}

GroupVersionKind DeclaredKind(const Descriptor& descriptor) {
  if (!descriptor.options().HasExtension(api::kind)) return {};
  const api::KindOptions& kind = descriptor.options().GetExtension(api::kind);
  return {kind.group(), kind.version(),
          kind.has_kind() ? kind.kind() : std::string(descriptor.name())};
}

std::string UnsetBytes(const FieldPlan& field) {
  std::string bytes;
  // Go writes a byte slice only when it has one.
  if (!field.plain || field.type == FieldDescriptor::TYPE_BYTES) return bytes;
  if (field.wire == WireType::kBytes) {
    AppendBytesField(bytes, field.number, field.message ? field.message->zero_bytes : "");
  } else {
    AppendNumberField(bytes, field.number, field.wire, 0);
  }
  return bytes;
}

void AddMember(MessagePlan& plan, std::string_view name, MemberPlan member) {
  member.index = plan.members.size();
  plan.members.emplace(name, std::move(member));
}

void IndexMembers(MessagePlan& plan) {
  for (const FieldPlan& field : plan.fields) {
    if (field.json != FieldRules::INLINE) {
      AddMember(plan, field.name, {.field = &field});
      continue;
    }
    for (auto [name, member] : field.message->members) {
      member.within.insert(member.within.begin(), field.number);
      AddMember(plan, name, std::move(member));
    }
  }
  if (plan.gvk.kind.empty()) return;
  AddMember(plan, "kind", {});
  AddMember(plan, "apiVersion", {});
}

void IndexNumbers(MessagePlan& plan) {
  for (const FieldPlan& field : plan.fields) {
    if (!field.unset_bytes.empty()) plan.always_written.push_back(&field);
    if (field.number > kMaxIndexedNumber) continue;
    if (field.number >= plan.by_number.size()) plan.by_number.resize(field.number + 1);
    plan.by_number[field.number] = &field;
  }
  std::ranges::sort(plan.always_written, {}, &FieldPlan::number);
}

std::string ZeroBytes(const MessagePlan& plan) {
  std::string bytes;
  if (plan.form == Form::kQuantity) {
    AppendBytesField(bytes, 1, "0");
  } else if (plan.form != Form::kTime && plan.form != Form::kMicroTime) {
    for (const FieldPlan* field : plan.always_written) bytes += field->unset_bytes;
  }
  return bytes;
}

// Types refer to each other in cycles, so it first describes every type that can be reached, and
// then works out what depends on the types of the fields.
class PlanBuilder {
 public:
  explicit PlanBuilder(DescriptorMemo<MessagePlan>& memo) : memo_(memo) {}

  void Build(const Descriptor& descriptor) {
    Describe(descriptor);
    while (!unfinished_.empty()) Finish(unfinished_.begin()->first);
  }

 private:
  const MessagePlan* Describe(const Descriptor& descriptor) {
    const auto [plan, fresh] = memo_.Start(descriptor);
    if (!fresh) return &plan;
    unfinished_.emplace(&plan, &plan);
    plan.descriptor = &descriptor;
    plan.form = FormOf(descriptor).value_or(Form::kObject);
    plan.gvk = DeclaredKind(descriptor);
    for (int i = 0; i < descriptor.field_count(); ++i) {
      if (HasJsonForm(*descriptor.field(i))) plan.fields.push_back(Describe(*descriptor.field(i)));
    }
    for (const FieldPlan& field : plan.fields) {
      if (field.name == "metadata" && field.shape == FieldPlan::Shape::kSingle &&
          field.descriptor->message_type() == meta::v1::ObjectMeta::descriptor()) {
        plan.metadata = field.descriptor;
      }
      if (field.name == "items" && field.shape == FieldPlan::Shape::kList &&
          plan.gvk.kind.ends_with("List")) {
        plan.items = &field;
      }
    }
    return &plan;
  }

  FieldPlan Describe(const FieldDescriptor& descriptor) {
    FieldPlan field;
    field.descriptor = &descriptor;
    field.number = static_cast<std::uint32_t>(descriptor.number());
    field.type = descriptor.type();
    field.wire = WireTypeOf(field.type);
    field.name = descriptor.json_name();
    field.json_key = Cat(ToJson(Value(field.name)), ":");
    field.json = RulesOf(descriptor).json();
    field.oneof = descriptor.real_containing_oneof();
    if (descriptor.message_type() != nullptr) field.message = Describe(*descriptor.message_type());
    if (descriptor.is_repeated()) {
      field.shape = descriptor.is_map() ? FieldPlan::Shape::kMap : FieldPlan::Shape::kList;
    }
    const bool can_inline = !descriptor.is_repeated() && field.message != nullptr;
    // A zero written for one member of a oneof would unset the others.
    if ((field.json == FieldRules::INLINE && !can_inline) || field.oneof != nullptr) {
      field.json = FieldRules::OPTIONAL;
    }
    field.plain = !descriptor.is_repeated() && field.json != FieldRules::OPTIONAL &&
                  field.json != FieldRules::NULLABLE;
    return field;
  }

  void Finish(const MessagePlan* key) {
    const auto entry = unfinished_.extract(key);
    if (entry.empty()) return;
    MessagePlan& plan = *entry.mapped();
    finishing_.insert(key);
    for (FieldPlan& field : plan.fields) {
      // A message that always holds one of its own type would have no end.
      if (field.plain && finishing_.contains(field.message)) {
        field.plain = false;
        field.json = FieldRules::OPTIONAL;
      }
      if (field.plain && field.message != nullptr) Finish(field.message);
      field.unset_bytes = UnsetBytes(field);
    }
    finishing_.erase(key);
    IndexNumbers(plan);
    IndexMembers(plan);
    plan.zero_bytes = ZeroBytes(plan);
  }

  DescriptorMemo<MessagePlan>& memo_;
  std::map<const MessagePlan*, MessagePlan*> unfinished_;
  std::set<const MessagePlan*> finishing_;
};

}  // namespace

const FieldPlan* MessagePlan::Search(std::uint32_t number) const {
  const auto found = std::ranges::find(fields, number, &FieldPlan::number);
  return found == fields.end() ? nullptr : &*found;
}

const FieldPlan* MessagePlan::UnionFlag() const {
  for (const FieldPlan& field : fields) {
    if (field.plain && field.type == FieldDescriptor::TYPE_BOOL) return &field;
  }
  return nullptr;
}

const MessagePlan& PlanOf(const Descriptor& descriptor) {
  static auto* const kPlans = new DescriptorMemo<MessagePlan>;
  return kPlans->Get(descriptor, [&](auto& memo) { PlanBuilder(memo).Build(descriptor); });
}

bool HasJsonForm(const FieldDescriptor& field) {
  if (field.is_map()) return field.message_type()->field(0)->type() == FieldDescriptor::TYPE_STRING;
  return field.type() != FieldDescriptor::TYPE_GROUP;
}

}  // namespace keelson::runtime
