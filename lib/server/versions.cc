// SPDX-License-Identifier: Apache-2.0
#include "server/versions.h"

#include <utility>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/options.pb.h"
#include "keelson/patch/view.h"
#include "keelson/runtime/field_converter.h"

namespace keelson {
namespace {

using Descriptor = google::protobuf::Descriptor;

// Null unless `type` has a field of that name that holds messages.
const Descriptor* TypeOfField(const Descriptor& type, const std::string& name) {
  const auto* field = type.FindFieldByName(name);
  return field != nullptr ? field->message_type() : nullptr;
}

// Fields are matched where their own messages meet, so that is where one must be left out. The
// builder refuses a path that leads nowhere.
void LeaveToHooks(const Descriptor& a, const Descriptor& b, const std::string& path,
                  FieldConverter::Builder& builder) {
  if (const std::size_t dot = path.find('.'); dot != std::string::npos) {
    const Descriptor* in_a = TypeOfField(a, path.substr(0, dot));
    const Descriptor* in_b = TypeOfField(b, path.substr(0, dot));
    if (in_a != nullptr && in_b != nullptr) {
      LeaveToHooks(*in_a, *in_b, path.substr(dot + 1), builder);
      return;
    }
  }
  const auto later = [](const auto& /*from*/, auto& /*to*/, const auto& /*site*/) {};
  builder.AddHook(a, b, {path}, later).AddHook(b, a, {path}, later);
}

absl::StatusOr<FieldConverter> MatchFields(const VersionDefinition& version, const Kind& stored) {
  const Descriptor& own = *version.kind.prototype->GetDescriptor();
  const Descriptor& kept = *stored.prototype->GetDescriptor();
  FieldConverter::Builder builder;
  builder.Add(own, kept, version.renames);
  for (const std::string& path : version.retyped) LeaveToHooks(own, kept, path, builder);
  return builder.Build();
}

Scheme::Builder::Converter ByNameThen(const FieldConverter& by_name,
                                      const Scheme::Builder::Converter& hook) {
  return [by_name, hook](const Object& from, Object& to) {
    KEELSON_RETURN_IF_ERROR(by_name(from, to));
    return hook ? hook(from, to) : absl::OkStatus();
  };
}

// A path as a field selector has it, given the names that the .proto files use.
std::string SelectorPath(const Kind& kind, const std::string& path) {
  const Descriptor* type = kind.prototype != nullptr ? kind.prototype->GetDescriptor() : nullptr;
  std::string result;
  for (const absl::string_view name : absl::StrSplit(path, '.')) {
    const auto* field = type != nullptr ? type->FindFieldByName(std::string(name)) : nullptr;
    if (field == nullptr) return path;
    type = field->message_type();
    if (field->options().GetExtension(api::field).json() == api::FieldOptions::INLINE) continue;
    Append(result, result.empty() ? "" : ".", field->json_name());
  }
  return result;
}

bool IsAtOrBelow(const std::string& path, const std::string& parent) {
  return path == parent || path.starts_with(parent + ".");
}

}  // namespace

void RenameSelectableFields(ResourceDefinition& resource) {
  for (VersionDefinition& version : resource.versions) {
    if (version.renames.empty()) continue;
    const bool listed = !version.fields.empty();
    for (const rest::SelectableField& field : resource.strategy.fields) {
      bool name_is_free = true;
      for (const auto& [own_path, stored_path] : version.renames) {
        const std::string own = SelectorPath(version.kind, own_path);
        const std::string stored = SelectorPath(resource.kind, stored_path);
        if (IsAtOrBelow(field.path, own)) name_is_free = false;
        if (IsAtOrBelow(field.path, stored)) {
          version.fields.try_emplace(own + field.path.substr(stored.size()), field.path);
        }
      }
      if (name_is_free && !listed) version.fields.try_emplace(field.path, field.path);
    }
    // With no entry at all, selectors would be passed on as they are.
    version.fields.try_emplace("metadata.name", "metadata.name");
  }
}

absl::Status AddVersion(const VersionDefinition& version, const Kind& stored,
                        Scheme::Builder& builder) {
  const Kind& kind = version.kind;
  if (version.stored != stored.gvk || kind.namespaced != stored.namespaced ||
      kind.prototype == nullptr || stored.prototype == nullptr) {
    return absl::InvalidArgumentError(
        Cat(kind.gvk.ToString(), " is no version of ", stored.gvk.ToString(),
            ": it must name that as its stored kind, and both be messages of one scope"));
  }
  KEELSON_ASSIGN_OR_RETURN(const FieldConverter by_name, MatchFields(version, stored));
  builder.Add(kind)
      .AddConversion(kind.gvk, stored.gvk, ByNameThen(by_name, version.to_stored))
      .AddConversion(stored.gvk, kind.gvk, ByNameThen(by_name, version.from_stored));
  if (version.defaults) builder.AddDefaults(kind.gvk, version.defaults);
  return absl::OkStatus();
}

rest::Route RouteInVersion(rest::Route route, const VersionDefinition& version,
                           const Scheme& scheme) {
  route.resource = version.kind;
  route.selector_fields = version.fields;
  route.merge = [scheme](const Object& current, const Object& sent) {
    return MergeFromView(scheme, current, sent);
  };
  return route;
}

}  // namespace keelson
