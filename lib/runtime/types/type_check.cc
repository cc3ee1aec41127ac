// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/type_check.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/meta/v1/types.pb.h"
#include "runtime/json/json_scalars.h"
#include "runtime/json/json_to_message.h"
#include "runtime/types/annotations.h"
#include "runtime/types/descriptor_memo.h"
#include "runtime/types/limit_check.h"

namespace keelson {
namespace runtime {
namespace {

using PlanSet = std::set<const MessagePlan*>;

// Adds the message and those at any depth inside it.
void AddReachable(const MessagePlan& plan, bool through_collections, PlanSet& found) {
  if (!found.insert(&plan).second) return;
  for (const FieldPlan& field : plan.fields) {
    const bool follow =
        through_collections || field.shape == FieldPlan::Shape::kSingle || &field == plan.items;
    if (field.message != nullptr && follow)
      AddReachable(*field.message, through_collections, found);
  }
}

bool IsProtobufsOwn(const google::protobuf::FileDescriptor& file) {
  return file.package() == "google.protobuf";
}

bool IsZeroValue(const FieldDescriptor& field, const Value& value) {
  if (field.enum_type() != nullptr) return value == Value(field.enum_type()->value(0)->name());
  return value.as_double() == 0 && !value.as_bool() && value.as_string().empty();
}

class TypeChecker {
 public:
  explicit TypeChecker(const MessagePlan& root) : root_(root) {
    AddReachable(root, /*through_collections=*/false, outside_collections_);
  }

  std::vector<std::string> Run() && {
    CheckMessage(root_);
    return std::move(faults_);
  }

 private:
  template <typename Described, typename... Pieces>
  void Fault(const Described& where, const Pieces&... why) {
    faults_.push_back(Cat(where.full_name(), ": ", why...));
  }

  void CheckMessage(const MessagePlan& plan) {
    const Descriptor& message = *plan.descriptor;
    if (IsBuiltIn(*message.file()) || IsProtobufsOwn(*message.file())) return;
    if (!seen_.insert(&plan).second) return;
    if (!FormOf(message)) Fault(message, "its fields are not those that its `form` needs");
    if (message.extension_range_count() > 0) {
      Fault(message, "extensions have no JSON form; declare them as its fields");
    }
    for (int i = 0; i < message.field_count(); ++i) {
      const FieldDescriptor& field = *message.field(i);
      if (HasJsonForm(field)) continue;
      Fault(field, field.is_map() ? "the keys of a map must be strings"
                                  : "a group has no JSON form; make it a message");
    }
    if (plan.form == Form::kUnion) CheckUnion(plan);
    std::map<std::string_view, std::string> owners;
    if (!plan.gvk.kind.empty()) owners = {{"kind", "every kind"}, {"apiVersion", "every kind"}};
    CheckNames(plan, owners);
    for (const FieldPlan& field : plan.fields) {
      CheckValueType(field);
      CheckDefault(plan, field);
      CheckPresence(field);
      CheckMerging(field);
      CheckRules(plan, field);
      if (const MessagePlan* inner = field.element().message) CheckMessage(*inner);
    }
  }

  void CheckUnion(const MessagePlan& plan) {
    std::set<JsonToken::Type> taken;
    for (const FieldPlan& field : plan.fields) {
      const bool hidden = field.shape == FieldPlan::Shape::kSingle && field.message != nullptr &&
                          field.message->form != Form::kObject;
      if (hidden || !taken.insert(JsonTypeOf(field)).second) {
        Fault(*field.descriptor, "each member of a UNION needs a JSON type of its own");
      }
    }
  }

  void CheckNames(const MessagePlan& plan, std::map<std::string_view, std::string>& owners) {
    for (const FieldPlan& field : plan.fields) {
      if (field.json == FieldRules::INLINE) {
        CheckNames(*field.message, owners);
      } else if (const auto [owner, fresh] =
                     owners.try_emplace(field.name, field.descriptor->full_name());
                 !fresh) {
        Fault(*field.descriptor, "its JSON name, ", Quote(field.name), ", is taken by ",
              owner->second);
      }
    }
  }

  void CheckValueType(const FieldPlan& field) {
    const FieldPlan& value = field.element();
    const google::protobuf::EnumDescriptor* choices = value.descriptor->enum_type();
    if (choices != nullptr && IsProtobufsOwn(*choices->file())) {
      Fault(*field.descriptor, choices->full_name(), " is not supported");
    }
    if (choices != nullptr && field.plain && choices->value(0)->number() != 0) {
      Fault(*field.descriptor, "its option `json` needs an enum whose first value is 0");
    }
    if (value.message != nullptr && IsProtobufsOwn(*value.message->descriptor->file()) &&
        value.message->form == Form::kObject && !value.message->fields.empty()) {
      Fault(*field.descriptor, value.message->descriptor->full_name(),
            " is not supported; use a message of your own, or google.protobuf.Struct for any JSON");
    }
    if (RulesOf(*field.descriptor).json() == FieldRules::INLINE &&
        (field.json != FieldRules::INLINE || field.message->form != Form::kObject)) {
      Fault(*field.descriptor,
            "INLINE is for a single object that is in no oneof and does not hold itself");
    }
  }

  void CheckDefault(const MessagePlan& parent, const FieldPlan& field) {
    const FieldDescriptor& where = *field.descriptor;
    const int ways = int{RulesOf(where).has_default_json()} + int{where.has_default_value()} +
                     int{where.options().HasExtension(api::fallback)};
    const absl::StatusOr<Value> value = DefaultOf(where);
    if (!value.ok()) return Fault(where, "its default is not JSON: ", value.status().message());
    if (value->is_null()) return;
    DecodeReport report;
    const absl::StatusOr<std::string> bytes =
        ValueToBytes(Value::Map{{field.name, *value}}, parent, &report);
    if (!bytes.ok()) return Fault(where, "its default does not fit: ", bytes.status().message());
    if (!report.unknown_fields.empty()) {
      Fault(where, "its default has the unknown field ", Quote(report.unknown_fields.front()));
    }
    if (ways > 1 && (!where.has_default_value() || ways > 2 || ProtobufDefaultOf(where) != value)) {
      Fault(where, "it has two defaults");
    }
    if (where.real_containing_oneof() != nullptr) {
      Fault(where, "a default would replace the other members of its oneof");
    }
    if (field.message != nullptr && !bytes->empty()) {
      PlanSet inside;
      AddReachable(*field.message, /*through_collections=*/true, inside);
      if (inside.contains(&parent)) Fault(where, "its default could hold itself without end");
    }
    if (field.message != nullptr || where.is_repeated() || IsZeroValue(where, *value)) return;
    if (!where.has_presence()) {
      Fault(where, "its default would replace 0, false or \"\"; declare it `optional`");
    } else if (field.plain && ways == 1 && where.has_default_value()) {
      Fault(where, "its default would replace 0, false or \"\"; leave out the option `json`");
    }
  }

  // In proto3, JSON leaves out the zero of a field that is not `optional`.
  void CheckPresence(const FieldPlan& field) {
    const FieldDescriptor& where = *field.descriptor;
    if (where.is_repeated() || where.has_presence() || field.json == FieldRules::ALWAYS) return;
    const api::Check& check = where.options().GetExtension(api::check);
    const bool bars_zero = check.min() > 0 || check.max() < 0 ||
                           (check.has_above() && check.above() >= 0) ||
                           (check.has_below() && check.below() <= 0);
    const bool needs_zero = field.wire != WireType::kBytes &&
                            (RulesOf(where).required() || check.present()) && !bars_zero;
    if (needs_zero || (bars_zero && !check.present()) || field.json == FieldRules::NULLABLE) {
      Fault(where, "its options must tell 0 or false from unset; declare it `optional`");
    }
  }

  void CheckMerging(const FieldPlan& field) {
    const FieldDescriptor& where = *field.descriptor;
    const FieldRules& rules = RulesOf(where);
    std::vector<std::string> keys(rules.list_map_keys().begin(), rules.list_map_keys().end());
    if (rules.has_patch_merge_key()) keys.push_back(rules.patch_merge_key());
    if (field.shape != FieldPlan::Shape::kList) {
      if (rules.has_list_type() || !keys.empty())
        Fault(where, "it is no list, to have list options");
      keys.clear();
    } else if (rules.list_type() == FieldRules::MAP && keys.empty()) {
      Fault(where, "a list of the type MAP needs `list_map_keys`");
    } else if (rules.has_list_type() && rules.list_type() != FieldRules::MAP &&
               !rules.list_map_keys().empty()) {
      Fault(where, "`list_map_keys` is for a list of the type MAP");
    }
    for (const std::string& key : keys) {
      if (!IsScalarOfItems(field, JsonNameOfKey(field, key))) {
        Fault(where, "the key ", Quote(key), " is no scalar field of its items");
      }
    }
    if (rules.has_map_type() &&
        (field.message == nullptr || field.shape == FieldPlan::Shape::kList)) {
      Fault(where, "`map_type` is for a map or a single message");
    }
    for (const absl::string_view word :
         absl::StrSplit(rules.patch_strategy(), ',', absl::SkipEmpty())) {
      if (word == "merge" || word == "replace" || word == "retainKeys") continue;
      Fault(where, Quote(ToStd(word)), " is no patch strategy");
    }
  }

  static bool IsScalarOfItems(const FieldPlan& list, const std::string& name) {
    if (list.message == nullptr) return false;
    const auto found = list.message->members.find(name);
    if (found == list.message->members.end()) return false;
    const FieldPlan* key = found->second.field;
    if (key == nullptr || key->shape != FieldPlan::Shape::kSingle) return false;
    return key->message == nullptr ||
           (key->message->form != Form::kObject && key->message->form != Form::kList);
  }

  void CheckRules(const MessagePlan& parent, const FieldPlan& field) {
    const FieldDescriptor& where = *field.descriptor;
    const FieldPlan& value = field.element();
    const api::Check& check = where.options().GetExtension(api::check);
    if (const std::string why = FaultOfLimits(check, field); !why.empty()) Fault(where, why);
    if (check.has_format() && !TakesFormat(field, check.format())) {
      Fault(where, "the format ", api::Check::Format_Name(check.format()), " is not for its type");
    }
    const auto& listed = RulesOf(where).one_of();
    const google::protobuf::EnumDescriptor* choices = value.descriptor->enum_type();
    for (const std::string& choice : listed) {
      if (choices != nullptr ? choices->FindValueByName(choice) == nullptr
                             : value.type != FieldDescriptor::TYPE_STRING) {
        Fault(where, "it cannot hold ", Quote(choice), ", which is in its `one_of`");
      }
    }
    if (check.listed() && listed.empty() && choices == nullptr) {
      Fault(where, "`listed` needs `one_of`");
    }
    if (check.immutable() && root_.metadata != nullptr && !outside_collections_.contains(&parent)) {
      Fault(where, "`immutable` does not hold inside a list or a map");
    }
  }

  static bool TakesFormat(const FieldPlan& field, api::Check::Format format) {
    const FieldPlan& value = field.element();
    if (format == api::Check::LABEL_SELECTOR) {
      return value.descriptor->message_type() == meta::v1::LabelSelector::descriptor();
    }
    return value.type == FieldDescriptor::TYPE_STRING &&
           (format != api::Check::LABELS || field.shape == FieldPlan::Shape::kMap);
  }

  const MessagePlan& root_;
  PlanSet outside_collections_;
  PlanSet seen_;
  std::vector<std::string> faults_;
};

}  // namespace
}  // namespace runtime

const std::vector<std::string>& FaultsOf(const google::protobuf::Descriptor& message) {
  static auto* const kFaults = new runtime::DescriptorMemo<std::vector<std::string>>;
  return kFaults->Get(message, [&](auto& memo) {
    std::vector<std::string>& faults = memo.Start(message).first;
    if (runtime::IsBuiltIn(*message.file())) return;
    faults = runtime::TypeChecker(runtime::PlanOf(message)).Run();
  });
}

absl::Status CheckType(const google::protobuf::Descriptor& message) {
  const std::vector<std::string>& faults = FaultsOf(message);
  return faults.empty() ? absl::OkStatus() : absl::InvalidArgumentError(faults.front());
}

}  // namespace keelson
