// SPDX-License-Identifier: Apache-2.0
#include "runtime/codec/claimed_kind.h"

#include <algorithm>
#include <optional>
#include <string>

#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/envelope.h"
#include "runtime/json/json_members.h"

namespace keelson {
namespace {

// Nothing when the text is not as expected.
std::optional<GroupVersionKind> SkimForKind(std::string_view json) {
  std::optional<std::string> api_version;
  std::optional<std::string> kind;
  runtime::JsonMembers members(json);
  while (!(api_version && kind) && members.Next()) {
    const bool is_kind = members.HasKey("kind");
    if (!is_kind && !members.HasKey("apiVersion")) continue;
    std::optional<std::string>& found = is_kind ? kind : api_version;
    found = members.StringValue();
    if (!found) return std::nullopt;
  }
  if (!(api_version && kind) && !members.done()) return std::nullopt;
  return GroupVersionKind::From(api_version.value_or(""), kind.value_or(""));
}

}  // namespace

absl::StatusOr<GroupVersionKind> runtime::ClaimedKind(const Value& value) {
  if (!value.is_map()) {
    return BadRequestError(Cat("cannot unmarshal ", TypeName(value.type()), " into an object"));
  }
  for (const char* key : {"apiVersion", "kind"}) {
    if (value[key].is_string() || value[key].is_null()) continue;
    return BadRequestError(
        Cat(key, ": cannot unmarshal ", TypeName(value[key].type()), " into a string"));
  }
  return GroupVersionKind::From(value["apiVersion"].as_string(), value["kind"].as_string());
}

Format DetectFormat(std::string_view bytes) {
  if (bytes.starts_with(kProtobufMagic)) return Format::kProtobuf;
  bytes.remove_prefix(std::min(bytes.find_first_not_of(runtime::kJsonSpace), bytes.size()));
  return bytes.starts_with('{') ? Format::kJson : Format::kYaml;
}

absl::StatusOr<GroupVersionKind> PeekKind(std::string_view bytes, Format format) {
  if (format == Format::kProtobuf) {
    KEELSON_ASSIGN_OR_RETURN(const Envelope envelope, OpenEnvelope(bytes));
    return GroupVersionKind::From(envelope.api_version, envelope.kind);
  }
  if (format == Format::kJson) {
    if (std::optional<GroupVersionKind> gvk = SkimForKind(bytes)) return *std::move(gvk);
  }
  const absl::StatusOr<Value> value = format == Format::kJson ? ParseJson(bytes) : ParseYaml(bytes);
  if (!value.ok()) return BadRequestError(ToStd(value.status().message()));
  return runtime::ClaimedKind(*value);
}

}  // namespace keelson
