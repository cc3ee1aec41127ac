// SPDX-License-Identifier: Apache-2.0
#include "keelson/server/version.h"

#include <utility>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/options.pb.h"
#include "keelson/patch/view.h"

namespace keelson {
namespace {

using Descriptor = google::protobuf::Descriptor;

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

rest::Route RouteInVersion(rest::Route route, const VersionDefinition& version,
                           const Scheme& scheme) {
  route.resource = version.kind;
  route.openapi_schema = nullptr;
  route.prune = nullptr;
  route.selector_fields = version.fields;
  route.merge = [scheme](const Object& current, const Object& sent) {
    return MergeFromView(scheme, current, sent);
  };
  return route;
}

}  // namespace keelson
