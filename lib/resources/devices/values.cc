// SPDX-License-Identifier: Apache-2.0
//
// The names and the embedded JSON that several of the group's kinds hold.
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/rules/names.h"
#include "resources/devices/rules.h"
#include "resources/vocabulary.h"

namespace keelson::resources::devices {
namespace {

constexpr std::size_t kMaxPoolNameSize = 253;
constexpr std::size_t kMaxJsonSize = 10 << 10;

void ValidateAttributeId(std::string_view id, const Field& field) {
  field.MaxLength(id, kMaxIdSize);
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  if (absl::ascii_isdigit(id.front()) || !std::ranges::all_of(id, allowed)) {
    field.Invalid(id,
                  "a valid C identifier must start with alphabetic character or '_', and hold "
                  "only those and digits");
  }
}

}  // namespace

Field EntryField(const Field& map, std::string_view key, std::size_t most) {
  if (key.size() <= most) return map.Key(key);
  const std::size_t tail = (most - 3) / 2;
  return map.Key(Cat(key.substr(0, most - 3 - tail), "...", key.substr(key.size() - tail)));
}

void ValidatePoolName(std::string_view name, const Field& field) {
  if (!field.Present(name)) return;
  field.MaxLength(name, kMaxPoolNameSize);
  for (const absl::string_view part : absl::StrSplit(ToAbsl(name), '/')) {
    field.Name(ToStd(part), CheckDnsSubdomain);
  }
}

void ValidateAttributeName(std::string_view name, const Field& field) {
  if (!field.Present(name, "name required")) return;
  const std::size_t slash = name.find('/');
  if (slash == std::string_view::npos) return ValidateAttributeId(name, field);
  const std::string_view domain = name.substr(0, slash);
  const std::string_view id = name.substr(slash + 1);
  // Kubernetes lets any name with more slashes pass.
  if (id.find('/') != std::string_view::npos) return;
  if (field.Present(domain, "the domain must not be empty")) {
    rules::ValidateCsiDriverName(domain, field);
  }
  if (field.Present(id, "the name must not be empty")) ValidateAttributeId(id, field);
}

void ValidateEmbeddedJson(const meta::v1::RawExtension& json, const Field& field) {
  if (!field.Present(json.raw()) || !field.MaxLength(json.raw(), kMaxJsonSize)) return;
  const absl::StatusOr<Value> value = ParseJson(json.raw());
  if (!value.ok()) {
    field.Invalid("<value omitted>",
                  Cat("error parsing data as JSON: ", ToStd(value.status().message())));
  } else if (value->is_null()) {
    field.Required();
  } else if (!value->is_map()) {
    field.Invalid("<value omitted>", "must be a valid JSON object");
  }
}

void ValidateConfiguration(const dra::DeviceConfiguration& configuration, const Field& field) {
  const Field opaque = field / "opaque";
  if (!configuration.has_opaque()) return opaque.Required();
  rules::ValidateCsiDriverName(configuration.opaque().driver(), opaque / "driver");
  ValidateEmbeddedJson(configuration.opaque().parameters(), opaque / "parameters");
}

}  // namespace keelson::resources::devices
