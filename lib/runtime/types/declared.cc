// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/declared.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/meta/validation.h"
#include "keelson/runtime/custom_schema.h"
#include "keelson/runtime/diff.h"
#include "keelson/runtime/encoding.h"
#include "runtime/types/annotations.h"
#include "runtime/types/field_values.h"
#include "runtime/types/limits.h"

namespace keelson::runtime {
namespace {

struct Declarations;

// A field that declares something, or holds messages that do.
struct DeclaredField {
  const FieldPlan* plan = nullptr;
  const api::Check* check = nullptr;
  std::vector<std::string_view> listed;
  // A message of the field's parent type, with only this field set. Null without a default.
  std::unique_ptr<Message> fallback;
  // That of an object with only this field, for the checks that OpenAPI has words for. May be null.
  std::unique_ptr<structural::CustomSchema> limits;
  const Declarations* inner = nullptr;
};

struct Declarations {
  std::vector<DeclaredField> fields;
  // Into `fields`: those on the way to a default, and to a check.
  std::vector<const DeclaredField*> defaults;
  std::vector<const DeclaredField*> checks;
};

bool DeclaresDefault(const FieldPlan& field) {
  return !DefaultOf(*field.descriptor).value_or(Value()).is_null();
}

// A user's number is checked unasked where it can be beyond JSON: a patch would round an integer of
// over 63 bits, and nothing could read a stored NaN.
bool DeclaresCheck(const FieldPlan& field) {
  const FieldDescriptor& descriptor = *field.descriptor;
  if (descriptor.options().HasExtension(api::check)) return true;
  const FieldDescriptor::CppType type = field.element().descriptor->cpp_type();
  return (type == FieldDescriptor::CPPTYPE_UINT64 || type == FieldDescriptor::CPPTYPE_FLOAT ||
          type == FieldDescriptor::CPPTYPE_DOUBLE) &&
         !IsBuiltIn(*descriptor.file()) &&
         descriptor.containing_type()->well_known_type() != Descriptor::WELLKNOWNTYPE_VALUE;
}

// Whether the field, or one at any depth inside it, passes the test.
bool Reaches(const FieldPlan& field, bool (*test)(const FieldPlan&),
             std::set<const MessagePlan*>& seen) {
  if (test(field)) return true;
  const MessagePlan* held = field.element().message;
  return held != nullptr && seen.insert(held).second &&
         std::ranges::any_of(held->fields,
                             [&](const FieldPlan& inner) { return Reaches(inner, test, seen); });
}

bool Reaches(const FieldPlan& field, bool (*test)(const FieldPlan&)) {
  std::set<const MessagePlan*> seen;
  return Reaches(field, test, seen);
}

// Null in a type that has a fault.
std::unique_ptr<Message> MakeFallback(const FieldPlan& field) {
  const Descriptor& type = *field.descriptor->containing_type();
  std::unique_ptr<Message> parent(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(&type)->New());
  const Value given = Value::Map{{field.name, DefaultOf(*field.descriptor).value_or(Value())}};
  if (!FromValue(given, *parent).ok()) return nullptr;
  return parent;
}

std::unique_ptr<structural::CustomSchema> CompileLimits(const FieldPlan& field,
                                                        const api::Check& check) {
  Value node;
  Value& element = ElementNode(field, node);
  if (field.element().message != nullptr) AddBounds(check, element);
  AddLimits(check, field, node);
  if (node.as_map().size() <= (field.shape == FieldPlan::Shape::kSingle ? 0U : 1U) &&
      ElementNode(field, node).is_null()) {
    return nullptr;
  }
  Value parent;
  parent.Ensure("properties").Ensure(field.name) = std::move(node);
  structural::Patterns patterns;
  return structural::CustomSchema::Compile(parent, patterns).value_or(nullptr);
}

using DeclarationsByType = std::map<const Descriptor*, Declarations>;

const Declarations& Declare(const Descriptor& type, DeclarationsByType& all) {
  const auto [place, added] = all.try_emplace(&type);
  Declarations& result = place->second;
  if (!added) return result;
  const MessagePlan& plan = PlanOf(type);
  result.fields.reserve(plan.fields.size());
  for (const FieldPlan& field : plan.fields) {
    const bool defaults = Reaches(field, DeclaresDefault);
    const bool checks = Reaches(field, DeclaresCheck);
    if (!defaults && !checks) continue;
    const google::protobuf::FieldOptions& options = field.descriptor->options();
    DeclaredField& declared = result.fields.emplace_back(DeclaredField{.plan = &field});
    if (DeclaresDefault(field)) declared.fallback = MakeFallback(field);
    if (DeclaresCheck(field)) {
      declared.check = &options.GetExtension(api::check);
      declared.limits = CompileLimits(field, *declared.check);
    }
    const auto& one_of = RulesOf(*field.descriptor).one_of();
    declared.listed.assign(one_of.begin(), one_of.end());
    if (const MessagePlan* held = field.element().message) {
      declared.inner = &Declare(*held->descriptor, all);
    }
    if (defaults) result.defaults.push_back(&declared);
    if (checks) result.checks.push_back(&declared);
  }
  return result;
}

// Lives as long as the process, as the descriptors do.
const Declarations& DeclarationsOf(const Descriptor& type) {
  static auto* const kMutex = new std::shared_mutex;
  static auto* const kAll = new DeclarationsByType;
  {
    const std::shared_lock lock(*kMutex);
    if (const auto found = kAll->find(&type); found != kAll->end()) return found->second;
  }
  const std::lock_guard lock(*kMutex);
  return Declare(type, *kAll);
}

// A scalar field, or item `index` of a list of scalars.
Value ScalarAt(const Message& message, const FieldDescriptor* field, int index = -1) {
  const google::protobuf::Reflection& r = *message.GetReflection();
  const bool item = index >= 0;
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return item ? r.GetRepeatedString(message, field, index) : r.GetString(message, field);
    case FieldDescriptor::CPPTYPE_INT32:
      return item ? r.GetRepeatedInt32(message, field, index) : r.GetInt32(message, field);
    case FieldDescriptor::CPPTYPE_INT64:
      return item ? r.GetRepeatedInt64(message, field, index) : r.GetInt64(message, field);
    case FieldDescriptor::CPPTYPE_UINT32:
      return item ? r.GetRepeatedUInt32(message, field, index) : r.GetUInt32(message, field);
    case FieldDescriptor::CPPTYPE_UINT64: {
      const std::uint64_t number =
          item ? r.GetRepeatedUInt64(message, field, index) : r.GetUInt64(message, field);
      return std::in_range<std::int64_t>(number) ? Value(static_cast<std::int64_t>(number))
                                                 : Value(static_cast<double>(number));
    }
    case FieldDescriptor::CPPTYPE_FLOAT:
      return double{item ? r.GetRepeatedFloat(message, field, index) : r.GetFloat(message, field)};
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return item ? r.GetRepeatedDouble(message, field, index) : r.GetDouble(message, field);
    case FieldDescriptor::CPPTYPE_ENUM:
      return (item ? r.GetRepeatedEnum(message, field, index) : r.GetEnum(message, field))->name();
    default:
      return nullptr;
  }
}

// Whether the field is unset, or zero where that is the same.
bool IsLeftOut(const Message& message, const FieldPlan& field) {
  if (field.shape == FieldPlan::Shape::kSingle && field.message != nullptr) {
    return !message.GetReflection()->HasField(message, field.descriptor);
  }
  return !HasContent(message, field);
}

void ApplyDefaults(const Declarations& declarations, Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (const DeclaredField* field : declarations.defaults) {
    const FieldDescriptor* descriptor = field->plan->descriptor;
    if (field->fallback && IsLeftOut(message, *field->plan)) message.MergeFrom(*field->fallback);
    if (field->inner == nullptr || field->inner->defaults.empty()) continue;
    if (descriptor->is_repeated()) {
      for (int i = 0; i < reflection.FieldSize(message, descriptor); ++i) {
        Message* item = reflection.MutableRepeatedMessage(&message, descriptor, i);
        if (descriptor->is_map()) {
          item = item->GetReflection()->MutableMessage(item, field->plan->map_value().descriptor);
        }
        ApplyDefaults(*field->inner, *item);
      }
    } else if (field->plan->plain || reflection.HasField(message, descriptor)) {
      ApplyDefaults(*field->inner, *reflection.MutableMessage(&message, descriptor));
    }
  }
}

NameRule RuleOf(api::Check::Format format) {
  switch (format) {
    case api::Check::DNS_LABEL:
      return CheckDnsLabel;
    case api::Check::DNS_SUBDOMAIN:
      return CheckDnsSubdomain;
    case api::Check::QUALIFIED_NAME:
      return CheckQualifiedName;
    default:
      return CheckLabelValue;
  }
}

// One run of the checks.
class DeclaredChecker {
 public:
  explicit DeclaredChecker(FieldErrors& errors) : errors_(errors) {}

  void CheckField(const DeclaredField& field, const Message& message, const Message* old,
                  const FieldPath& parent) {
    const FieldPlan& plan = *field.plan;
    const bool unset = IsLeftOut(message, plan);
    if (unset && field.check == nullptr && !plan.plain) return;
    const FieldPath path = plan.json == FieldRules::INLINE ? parent : parent / plan.name;
    if (field.check != nullptr) {
      if (field.check->immutable() && old != nullptr) CheckUnchanged(plan, message, *old, path);
      if (field.check->present() && (unset || IsEmptyString(message, plan))) {
        return errors_.Required(path);
      }
    }
    if (unset && !(plan.plain && (plan.message != nullptr || plan.json == FieldRules::ALWAYS))) {
      return;
    }
    if (field.limits != nullptr) {
      structural::ValidationBudget budget;
      structural::ValidateValue(*field.limits, ToValue(*Only(message, plan)), nullptr, parent,
                                budget, errors_);
    }

    const google::protobuf::Reflection& reflection = *message.GetReflection();
    const FieldDescriptor* descriptor = plan.descriptor;
    if (plan.shape == FieldPlan::Shape::kMap) {
      CheckMap(field, message, path);
    } else if (plan.shape == FieldPlan::Shape::kList) {
      for (int i = 0; i < reflection.FieldSize(message, descriptor); ++i) {
        if (plan.message == nullptr) {
          CheckScalar(field, ScalarAt(message, descriptor, i), path / i);
        } else {
          CheckMessage(field, reflection.GetRepeatedMessage(message, descriptor, i), nullptr,
                       path / i);
        }
      }
    } else if (plan.message != nullptr) {
      CheckMessage(field, reflection.GetMessage(message, descriptor),
                   old != nullptr ? &reflection.GetMessage(*old, descriptor) : nullptr, path);
    } else if (!IsEmptyString(message, plan)) {
      CheckScalar(field, ScalarAt(message, descriptor), path);
    }
  }

 private:
  static bool IsEmptyString(const Message& message, const FieldPlan& field) {
    std::string scratch;
    return field.shape == FieldPlan::Shape::kSingle &&
           field.descriptor->cpp_type() == FieldDescriptor::CPPTYPE_STRING &&
           message.GetReflection()->GetStringReference(message, field.descriptor, &scratch).empty();
  }

  // A copy with only that field set.
  static std::unique_ptr<Message> Only(const Message& message, const FieldPlan& field) {
    const std::unique_ptr<Message> copy(message.New());
    std::unique_ptr<Message> result(message.New());
    copy->CopyFrom(message);
    message.GetReflection()->SwapFields(copy.get(), result.get(), {field.descriptor});
    return result;
  }

  void CheckUnchanged(const FieldPlan& field, const Message& message, const Message& old,
                      const FieldPath& path) {
    const std::unique_ptr<Message> now = Only(message, field);
    if (!Equal(*now, *Only(old, field))) {
      errors_.Invalid(path, ToValue(*now)[field.name], "field is immutable");
    }
  }

  void CheckMap(const DeclaredField& field, const Message& message, const FieldPath& path) {
    const FieldPlan& plan = *field.plan;
    if (field.check != nullptr && field.check->format() == api::Check::LABELS) {
      return CheckLabels(message, plan, path);
    }
    const std::unique_ptr<Message> copy = Only(message, plan);
    std::map<std::string, const Message*> entries;
    for (int i = 0; i < copy->GetReflection()->FieldSize(*copy, plan.descriptor); ++i) {
      const Message& entry = copy->GetReflection()->GetRepeatedMessage(*copy, plan.descriptor, i);
      entries[KeyOfEntry(entry)] = &entry;
    }
    const FieldPlan& value = plan.map_value();
    for (const auto& [key, entry] : entries) {
      if (value.message != nullptr) {
        CheckMessage(field, entry->GetReflection()->GetMessage(*entry, value.descriptor), nullptr,
                     path.Key(key));
      } else if (!IsEmptyString(*entry, value)) {
        CheckScalar(field, ScalarAt(*entry, value.descriptor), path.Key(key));
      }
    }
  }

  void CheckLabels(const Message& message, const FieldPlan& field, const FieldPath& path) {
    // Reflection on a map keeps a second copy of it in the message, so it is not used to read one.
    const Value json = ToValue(*Only(message, field));
    StringMap labels;
    for (const auto& [key, value] : json[field.name].as_map()) labels[key] = value.as_string();
    ValidateLabels(labels, path, errors_);
  }

  void CheckMessage(const DeclaredField& field, const Message& message, const Message* old,
                    const FieldPath& path) {
    if (field.check != nullptr && field.check->format() == api::Check::LABEL_SELECTOR) {
      const auto* selector = dynamic_cast<const meta::v1::LabelSelector*>(&message);
      if (selector != nullptr) ValidateLabelSelector(*selector, path, errors_);
    }
    for (const DeclaredField* inner : field.inner->checks) CheckField(*inner, message, old, path);
  }

  void CheckScalar(const DeclaredField& field, const Value& value, const FieldPath& path) {
    const api::Check& check = *field.check;
    if (value.is_string()) {
      if (check.has_format() && !IsOpenApiFormat(check.format())) {
        ValidateName(value.as_string(), RuleOf(check.format()), path, errors_);
      }
      if (check.listed() && !field.listed.empty() &&
          std::ranges::count(field.listed, value.as_string()) == 0) {
        errors_.NotSupported(path, value, field.listed);
      }
      return;
    }
    if (!std::isfinite(value.as_double())) return errors_.Invalid(path, value, "must be finite");
    if (!value.is_int() &&
        field.plan->element().descriptor->cpp_type() == FieldDescriptor::CPPTYPE_UINT64) {
      return errors_.Invalid(path, value, Cat("must be less than or equal to ", INT64_MAX));
    }
    const bool is_float = field.plan->element().type == FieldDescriptor::TYPE_FLOAT;
    const auto compare = [&](double bound) -> std::partial_ordering {
      const Value exact = BoundValue(bound);
      if (value.is_int() && exact.is_int()) return value.as_int() <=> exact.as_int();
      return value.as_double() <=> (is_float ? double{static_cast<float>(bound)} : bound);
    };
    const bool low = check.has_min() && std::is_lt(compare(check.min()));
    const bool high = check.has_max() && std::is_gt(compare(check.max()));
    if (!low && !high) return;
    const std::string min = ToJson(BoundValue(check.min()));
    const std::string max = ToJson(BoundValue(check.max()));
    errors_.Invalid(path, value,
                    check.has_min() && check.has_max()
                        ? Cat("must be between ", min, " and ", max, ", inclusive")
                    : low ? Cat("must be greater than or equal to ", min)
                          : Cat("must be less than or equal to ", max));
  }

  FieldErrors& errors_;
};

}  // namespace
}  // namespace keelson::runtime

namespace keelson {

void ApplyDeclaredDefaults(google::protobuf::Message& message) {
  runtime::ApplyDefaults(runtime::DeclarationsOf(*message.GetDescriptor()), message);
}

void ValidateDeclared(const google::protobuf::Message& message,
                      const google::protobuf::Message* old, ObjectPart part, FieldErrors& errors) {
  runtime::DeclaredChecker checker(errors);
  for (const auto* field : runtime::DeclarationsOf(*message.GetDescriptor()).checks) {
    if (part == ObjectPart::kAll ||
        (field->plan->name == "status") == (part == ObjectPart::kStatus)) {
      checker.CheckField(*field, message, old, FieldPath());
    }
  }
}

}  // namespace keelson
