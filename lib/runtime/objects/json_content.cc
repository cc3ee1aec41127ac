// SPDX-License-Identifier: Apache-2.0
#include "runtime/objects/json_content.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "keelson/base/status_macros.h"
#include "keelson/runtime/custom_schema.h"
#include "keelson/runtime/definition.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/type_check.h"
#include "keelson/runtime/wire_wording.h"
#include "runtime/json/json_to_message.h"
#include "runtime/json/message_to_json.h"
#include "runtime/json/unstructured_json.h"
#include "runtime/types/descriptor_memo.h"

namespace keelson {
namespace runtime {
namespace {

// Each level that is searched for a misfit reads all below it again.
constexpr int kMaxMisfitDepth = 8;

// All are null for a message that has a fault.
struct CompiledKindSchema {
  std::unique_ptr<structural::CustomSchema> root;
  std::shared_ptr<const Schema> parts;
  // The root of `parts`, under the name that OpenAPI gives to the message.
  std::shared_ptr<const Schema> merging;
};

const CompiledKindSchema& CompiledSchemaOf(const Descriptor& kind) {
  static auto* const kSchemas = new DescriptorMemo<CompiledKindSchema>;
  return kSchemas->Get(kind, [&](auto& memo) {
    CompiledKindSchema& result = memo.Start(kind).first;
    if (!FaultsOf(kind).empty()) return;
    structural::Patterns patterns;
    auto compiled = structural::CustomSchema::Compile(StructuralSchemaOf(kind), patterns);
    if (!compiled.ok()) return;
    result.root = *std::move(compiled);
    result.parts = structural::MergeSchema(*result.root);
    Schema named = *result.parts;
    named.name = kind.full_name();
    result.merging = std::make_shared<const Schema>(std::move(named));
  });
}

const structural::CustomSchema* RootSchemaOf(const Object& object) {
  return CompiledSchemaOf(*object.message()->GetDescriptor()).root.get();
}

bool HasHugeNumber(const Value& value) {
  for (const Value& item : value.as_array()) {
    if (HasHugeNumber(item)) return true;
  }
  for (const auto& [key, member] : value.as_map()) {
    if (HasHugeNumber(member)) return true;
  }
  return value.type() == Value::Type::kDouble && value.as_double() >= 0x1p63;
}

// Returns whether it changed anything.
bool RespellAsShown(Value& held, const Value& shown) {
  if (held.is_map() && !shown.is_map() && !shown.is_null()) {
    held = shown;
    return true;
  }
  bool changed = false;
  if (held.is_map()) {
    for (auto& [key, member] : held.mutable_map()) changed |= RespellAsShown(member, shown[key]);
  } else if (held.is_array() && held.as_array().size() == shown.as_array().size()) {
    for (std::size_t i = 0; i < shown.as_array().size(); ++i) {
      changed |= RespellAsShown(held.mutable_array()[i], shown.as_array()[i]);
    }
  }
  return changed;
}

// `held` with the edits that turn `shown` into `now`.
Value WithEdits(Value held, const Value& shown, const Value& now) {
  if (shown == now) return held;
  if (held.is_map() && shown.is_map() && now.is_map()) {
    std::vector<Value::Map::Member> members;
    for (auto& [key, member] : held.mutable_map()) {
      const Value* after = now.Find(key);
      if (after == nullptr && shown.Find(key) != nullptr) continue;
      members.emplace_back(key, after != nullptr ? WithEdits(std::move(member), shown[key], *after)
                                                 : std::move(member));
    }
    for (const auto& [key, member] : now.as_map()) {
      if (held.Find(key) == nullptr && shown[key] != member) members.emplace_back(key, member);
    }
    return Value::Map(std::move(members));
  }
  const std::size_t size = now.as_array().size();
  if (size == 0 || held.as_array().size() != size || shown.as_array().size() != size) return now;
  for (std::size_t i = 0; i < size; ++i) {
    Value& item = held.mutable_array()[i];
    item = WithEdits(std::move(item), shown.as_array()[i], now.as_array()[i]);
  }
  return held;
}

// Puts each misfit back at its path. No edit of the message replaces one, since a hook that fills
// in what seems unset would hide it from validation.
void RestoreUnheld(const Value& unheld, Value& content) {
  for (const auto& [key, member] : unheld.as_map()) {
    if (member.is_map()) {
      RestoreUnheld(member, content.Ensure(key));
    } else {
      content.Ensure(key) = member.as_array().front();
    }
  }
}

// Moves out of `map` what the message cannot hold. Returns a tree of maps that lead to those
// values, each of which is wrapped in a list; or null if there is none.
Value TakeUnheld(const MessagePlan& plan, Value::Map& map, const FieldPath& path, int depth,
                 FieldErrors& misfits) {
  Value unheld;
  std::vector<const google::protobuf::OneofDescriptor*> chosen;
  for (auto& [key, member] : map) {
    const auto found = plan.members.find(key);
    if (found == plan.members.end() || member.is_null()) continue;
    const FieldPlan* field = found->second.field;
    const auto* oneof = field != nullptr ? field->oneof : nullptr;
    const bool displaced = oneof != nullptr && std::ranges::count(chosen, oneof) > 0;
    if (oneof != nullptr) chosen.push_back(oneof);
    const absl::Status read = ValueToBytes(Value::Map{{key, member}}, plan, nullptr).status();
    if (read.ok() && !displaced) continue;
    if (!displaced && depth < kMaxMisfitDepth && member.is_map() && field != nullptr &&
        field->shape == FieldPlan::Shape::kSingle && field->message != nullptr &&
        field->message->form == Form::kObject) {
      unheld.Ensure(key) =
          TakeUnheld(*field->message, member.mutable_map(), path / key, depth + 1, misfits);
      if (unheld[key].is_null()) unheld.mutable_map().Erase(key);
      continue;
    }
    misfits.Invalid(path / key, member,
                    displaced ? "another member of its oneof is set" : WireWording(read));
    unheld.Ensure(key).mutable_array().push_back(std::move(member));
  }
  for (const auto& [key, member] : unheld.as_map()) {
    if (member.is_array()) map.Erase(key);
  }
  return unheld;
}

// Gives the message what it can hold of `kept.held`, and leaves just that there.
void ReadWhatFits(KeptJson& kept, Message& message) {
  if (ValueToMessage(kept.held, message, nullptr).ok()) return;
  Value whole = kept.held;
  kept.unheld =
      TakeUnheld(PlanOf(*message.GetDescriptor()), kept.held.mutable_map(), {}, 0, kept.misfits);
  const absl::Status rest = ValueToMessage(kept.held, message, nullptr);
  if (rest.ok()) return;
  message.Clear();
  kept.held = std::move(whole);
  kept.misfits.Invalid("<nil>", nullptr, WireWording(rest));
}

}  // namespace

void KeptJson::Give(Object& object, KeptJson kept) {
  object.kept_ = std::make_shared<const KeptJson>(std::move(kept));
}

absl::StatusOr<Object> ValueToKeptJson(Value value, const Kind& kind, DecodeReport* report) {
  KEELSON_ASSIGN_OR_RETURN(Object json, ValueToUnstructured(std::move(value), kind.gvk, report));
  Object object(std::unique_ptr<Message>(kind.prototype->New()), kind.gvk);
  SetJsonContent(object, std::move(json.As<Unstructured>().mutable_content()));
  object.mutable_metadata()->Swap(json.mutable_metadata());
  return object;
}

void UndoRounding(std::string_view json, Object& object) {
  const KeptJson& kept = *KeptJson::Of(object);
  if (!HasHugeNumber(kept.held) && !HasHugeNumber(kept.unheld)) return;
  Object exact(std::unique_ptr<Message>(object.message()->New()), object.gvk());
  if (!JsonToMessage(json, *exact.mutable_message(), nullptr).ok()) return;
  if (ToJson(*exact.message()) != ToJson(*object.message())) object = std::move(exact);
}

void DefaultKeptJson(Object& object) {
  const structural::CustomSchema* schema = RootSchemaOf(object);
  if (schema == nullptr) return;
  const Value before = JsonContent(object);
  Value content = before;
  structural::ApplyDefaults(*schema, content);
  if (content != before) SetJsonContent(object, std::move(content));
}

}  // namespace runtime

Kind KeepingJson(Kind kind) {
  if (kind.prototype == nullptr) return kind;
  const runtime::Descriptor& message = *kind.prototype->GetDescriptor();
  if (DefinitionOf(message).versions.empty()) return kind;
  if (const auto& merging = runtime::CompiledSchemaOf(message).merging) {
    kind.schema = merging;
    kind.keeps_json = true;
  }
  return kind;
}

Value JsonContent(const Object& object) {
  if (object.message() == nullptr) return object.As<Unstructured>().content();
  const runtime::KeptJson none;
  const runtime::KeptJson& kept = object.keeps_json() ? *runtime::KeptJson::Of(object) : none;
  Value content = kept.held;
  if (Value now = runtime::ContentOfMessage(*object.message()); now != kept.shown) {
    Value shown = kept.shown;
    // A message writes nulls that a server would drop, had a client sent it.
    if (const structural::CustomSchema* schema = runtime::RootSchemaOf(object)) {
      for (Value* each : {&shown, &now}) structural::Prune(*schema, *each, nullptr).IgnoreError();
    }
    content = runtime::WithEdits(std::move(content), shown, now);
  }
  runtime::RestoreUnheld(kept.unheld, content);
  return content;
}

void SetJsonContent(Object& object, Value content) {
  if (object.message() == nullptr) {
    object.As<Unstructured>().mutable_content() = std::move(content);
    return;
  }
  ObjectMeta metadata;
  metadata.Swap(object.mutable_metadata());
  runtime::KeptJson kept{.held = std::move(content)};
  runtime::ReadWhatFits(kept, *object.mutable_message());
  kept.shown = runtime::ContentOfMessage(*object.message());
  metadata.Swap(object.mutable_metadata());
  runtime::KeptJson::Give(object, std::move(kept));
}

Unstructured ToUnstructured(const Object& object) {
  Unstructured result(object.gvk());
  *result.mutable_metadata() = object.metadata();
  result.mutable_content() = JsonContent(object);
  return result;
}

bool IsOnlyExactAsMessage(const Object& object) {
  return runtime::IsMessageAlone(object) &&
         runtime::HasHugeNumber(runtime::ContentOfMessage(*object.message()));
}

const FieldErrors& MisfitsOf(const Object& object) {
  static const auto* const kNone = new FieldErrors;
  return object.keeps_json() ? runtime::KeptJson::Of(object)->misfits : *kNone;
}

void RespellKeptJson(Object& object) {
  if (!object.keeps_json()) return;
  Value content = JsonContent(object);
  if (!runtime::RespellAsShown(content, runtime::KeptJson::Of(object)->shown)) return;
  SetJsonContent(object, std::move(content));
}

absl::Status PruneKeptJson(Object& object, DecodeReport* report) {
  const auto* schema = object.keeps_json() ? runtime::RootSchemaOf(object) : nullptr;
  if (schema == nullptr) return absl::OkStatus();
  const Value before = JsonContent(object);
  Value content = before;
  KEELSON_RETURN_IF_ERROR(structural::Prune(*schema, content, report));
  if (content != before) SetJsonContent(object, std::move(content));
  return absl::OkStatus();
}

}  // namespace keelson
