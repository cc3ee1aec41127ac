// SPDX-License-Identifier: Apache-2.0
#include "keelson/runtime/version.h"

#include <algorithm>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/runtime/field_converter.h"
#include "runtime/conversion/counterparts.h"
#include "runtime/types/annotations.h"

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
  KEELSON_RETURN_IF_ERROR(runtime::AddStoredNames(own, kept, builder));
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

}  // namespace

std::vector<VersionDefinition> VersionsOf(const Kind& stored,
                                          std::vector<VersionDefinition> given) {
  if (stored.prototype == nullptr) return given;
  const Descriptor& message = *stored.prototype->GetDescriptor();
  for (const std::string& name : message.options().GetExtension(api::kind).versions()) {
    const Descriptor* other = runtime::FindVersionMessage(message, name);
    Kind kind = other != nullptr ? KindOf(*other) : Kind{.gvk = {.kind = name}};
    const auto is_it = [&](const VersionDefinition& version) {
      return version.kind.prototype == kind.prototype && version.kind.gvk == kind.gvk;
    };
    if (std::any_of(given.begin(), given.end(), is_it)) continue;
    given.push_back({.kind = std::move(kind), .stored = stored.gvk});
  }
  return given;
}

absl::Status AddVersion(const VersionDefinition& version, const Kind& stored,
                        Scheme::Builder& builder) {
  const Kind& kind = version.kind;
  if (kind.prototype == nullptr && kind.gvk.version.empty()) {
    return absl::InvalidArgumentError(
        Cat(stored.gvk.kind, ": ", runtime::MissingVersionFault(kind.gvk.kind)));
  }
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

}  // namespace keelson
