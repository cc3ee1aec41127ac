// SPDX-License-Identifier: Apache-2.0
//
// An update through a view is a merge of three forms: the object as stored, as the view showed it,
// and as it was sent. A webhook is given only the last. So the view carries the other two in an
// annotation, cut down to where they differ.
#include "keelson/patch/kind_converter.h"

#include <set>

#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/patch/view.h"
#include "keelson/runtime/body_limits.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/schema.h"

namespace keelson {
namespace {

constexpr std::size_t kMaxAnnotationBytes = 256 << 10;
constexpr std::size_t kMaxConvertedBytes = 7 << 20;

Value WithoutIdentity(Value object) {
  for (const char* key : {"apiVersion", "kind", "metadata"}) object.mutable_map().Erase(key);
  return object;
}

// The members of `side` that `other` lacks or has otherwise, at any depth of maps.
Value DifferingMembers(const Value& side, const Value& other) {
  Value::Map members;
  for (const auto& [key, value] : side.as_map()) {
    const Value* counterpart = other.Find(key);
    if (counterpart != nullptr && *counterpart == value) continue;
    const bool both_maps = counterpart != nullptr && counterpart->is_map() && value.is_map();
    members[key] = both_maps ? DifferingMembers(value, *counterpart) : value;
  }
  return members;
}

// The whole object. Of the metadata, a conversion may change only labels and annotations.
Value AssembleConverted(Value content, const Object& converted, const Value& source) {
  content.Ensure("apiVersion") = converted.gvk().api_version();
  content.Ensure("kind") = converted.gvk().kind;
  Value::Map& metadata = (content.Ensure("metadata") = source["metadata"]).mutable_map();
  const Value changed = ToValue(converted.metadata());
  for (const char* key : {"labels", "annotations"}) {
    metadata.Erase(key);
    if (const Value* strings = changed.Find(key)) metadata[key] = *strings;
  }
  return content;
}

absl::StatusOr<Object> ReadToConvert(const Value& json, const Kind& kind, std::string_view where) {
  KEELSON_RETURN_IF_ERROR(BodyLimits(kMaxConvertedBytes).Check(json, kind, nullptr));
  absl::StatusOr<Object> object = FromValue(json, kind);
  if (object.ok()) return object;
  return BadRequestError(
      Cat(where, " does not decode as ", kind.gvk.kind, ": ", object.status().message()));
}

// Decodes it without the annotation, which is no hook's concern.
absl::StatusOr<Object> ReadUnannotated(const Value& json, const Kind& kind) {
  KEELSON_ASSIGN_OR_RETURN(Object object, ReadToConvert(json, kind, "the object"));
  if (ObjectMeta* metadata = object.mutable_metadata()) {
    metadata->mutable_annotations()->erase(std::string(KindConverter::kAnnotation));
  }
  return object;
}

absl::StatusOr<Value> ParseHiddenFields(const std::string& text, const Kind& stored) {
  absl::StatusOr<Value> hidden = ParseJson(text);
  if (hidden.ok() && (*hidden)["version"].as_string() == stored.gvk.version &&
      (*hidden)["stored"].is_map() && (*hidden)["shown"].is_map()) {
    return hidden;
  }
  return BadRequestError(Cat("the annotation ", KindConverter::kAnnotation,
                             " is damaged or outdated: read the object again"));
}

absl::Status AddHiddenFields(const Value& hidden, Value& view) {
  Value& annotations = view.Ensure("metadata").Ensure("annotations");
  annotations.Ensure(KindConverter::kAnnotation) = ToJson(hidden);
  std::size_t size = 0;
  for (const auto& [key, value] : annotations.as_map()) {
    size += key.size() + value.as_string().size();
  }
  if (size <= kMaxAnnotationBytes) return absl::OkStatus();
  return BadRequestError(Cat("what that version cannot show would take the annotations to ", size,
                             " bytes, and the limit is ", kMaxAnnotationBytes, ": use ",
                             hidden["version"].as_string()));
}

}  // namespace

absl::StatusOr<KindConverter> KindConverter::Create(
    const Kind& stored, const std::vector<VersionDefinition>& versions) {
  Scheme::Builder builder;
  builder.Add(stored);
  std::set<std::string> names = {stored.gvk.version};
  for (const VersionDefinition& version : versions) {
    const GroupVersionKind& gvk = version.kind.gvk;
    if (gvk.group_kind() != stored.gvk.group_kind() || !names.insert(gvk.version).second) {
      return absl::InvalidArgumentError(
          Cat(gvk.ToString(), " cannot be a version of ", stored.gvk.ToString(),
              ": a CRD's versions have one group and kind, and each its own name"));
    }
    KEELSON_RETURN_IF_ERROR(AddVersion(version, stored, builder));
  }
  KEELSON_ASSIGN_OR_RETURN(Scheme scheme, builder.Build());
  return KindConverter(stored, std::move(scheme));
}

absl::StatusOr<Value> KindConverter::Convert(const Value& object,
                                             const std::string& api_version) const {
  KEELSON_ASSIGN_OR_RETURN(
      const Kind* from,
      Find(GroupVersionKind::From(object["apiVersion"].as_string(), object["kind"].as_string())));
  KEELSON_ASSIGN_OR_RETURN(const Kind* to,
                           Find(GroupVersionKind::From(api_version, stored_.gvk.kind)));
  if (from == to) return object;
  if (from->gvk == stored_.gvk) return FromStored(object, *to);
  KEELSON_ASSIGN_OR_RETURN(Value stored, ToStored(object, *from));
  if (to->gvk == stored_.gvk) return stored;
  return FromStored(stored, *to);
}

absl::StatusOr<const Kind*> KindConverter::Find(const GroupVersionKind& gvk) const {
  const Kind* kind = gvk.group == stored_.gvk.group ? scheme_.Find(gvk) : nullptr;
  if (kind != nullptr) return kind;
  return BadRequestError(Cat("there is no version ", Quote(Abbreviate(gvk.api_version()))));
}

// What would be stored if `view` were written as a new object.
absl::StatusOr<Object> KindConverter::AsWritten(Object view) const {
  scheme_.Default(view);
  return scheme_.Convert(std::move(view), stored_.gvk);
}

absl::StatusOr<Value> KindConverter::ToStored(const Value& view, const Kind& version) const {
  KEELSON_ASSIGN_OR_RETURN(Object decoded, ReadUnannotated(view, version));
  KEELSON_ASSIGN_OR_RETURN(const Object sent, AsWritten(std::move(decoded)));
  const Value content = WithoutIdentity(ValueAsSet(sent));
  const Value* note = view["metadata"]["annotations"].Find(KindConverter::kAnnotation);
  if (note == nullptr) return AssembleConverted(content, sent, view);

  KEELSON_ASSIGN_OR_RETURN(const Value hidden, ParseHiddenFields(note->as_string(), stored_));
  const Schema& schema = SchemaOf(*stored_.prototype->GetDescriptor());
  Value stored = AssembleConverted(
      MergeFromView(hidden["stored"], hidden["shown"], content, schema), sent, view);
  // A server does not validate what a conversion gives, and would store what nobody can read.
  const std::string where = Cat("with its annotation ", KindConverter::kAnnotation, ", the object");
  KEELSON_RETURN_IF_ERROR(ReadToConvert(stored, stored_, where).status());
  return stored;
}

absl::StatusOr<Value> KindConverter::FromStored(const Value& stored, const Kind& version) const {
  KEELSON_ASSIGN_OR_RETURN(Object decoded, ReadUnannotated(stored, stored_));
  KEELSON_ASSIGN_OR_RETURN(const Object converted,
                           scheme_.Convert(std::move(decoded), version.gvk));
  Value view = AssembleConverted(WithoutIdentity(ValueAsSet(converted)), converted, stored);

  // The way back starts from the JSON, as a write will. A view that cannot be written as it is may
  // still be read, and then counts as showing nothing.
  absl::StatusOr<Object> back = FromValue(view, version);
  if (back.ok()) back = AsWritten(*std::move(back));
  const Value shown = back.ok() ? WithoutIdentity(ValueAsSet(*back)) : Value(Value::Map());
  const Value content = WithoutIdentity(stored);
  if (shown == content) return view;
  KEELSON_RETURN_IF_ERROR(AddHiddenFields(Value::Map{{"version", stored_.gvk.version},
                                                     {"stored", DifferingMembers(content, shown)},
                                                     {"shown", DifferingMembers(shown, content)}},
                                          view));
  return view;
}

}  // namespace keelson
