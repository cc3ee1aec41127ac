// SPDX-License-Identifier: Apache-2.0
#include "keelson/legacy/client.h"

#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/legacy/scheme.h"
#include "legacy/serving/fields.h"

namespace keelson {
namespace legacy {
namespace {

ObjectMeta ReadFlatIdentity(const Value& json) {
  ObjectMeta metadata;
  metadata.set_name(json["id"].as_string());
  metadata.set_namespace_(json["namespace"].as_string());
  const std::int64_t version = json["resourceVersion"].as_int();
  if (version != 0) metadata.set_resource_version(Cat(version));
  return metadata;
}

// Its `metadata` has the usual keys, but is of another type.
ObjectMeta ReadNestedIdentity(const Value& json) {
  ObjectMeta metadata;
  metadata.set_name(json["metadata"]["name"].as_string());
  metadata.set_namespace_(json["metadata"]["namespace"].as_string());
  metadata.set_resource_version(json["metadata"]["resourceVersion"].as_string());
  return metadata;
}

void NameStatusDetails(Value& status) {
  Value id = status["details"]["id"];
  if (id.is_string()) status.Ensure("details").Ensure("name") = std::move(id);
}

ClientDialect ClientDialectOf(std::string_view version) {
  ClientDialect dialect{
      .convert_fields = [version](std::string_view resource,
                                  std::string_view text) -> absl::StatusOr<std::string> {
        KEELSON_ASSIGN_OR_RETURN(const FieldSelector selector, FieldSelector::Parse(text));
        return SelectorFromV1(version, absl::AsciiStrToLower(ToAbsl(resource)), selector)
            .ToString();
      },
      .read_metadata = IsFlat(version) ? ReadFlatIdentity : ReadNestedIdentity,
      .respell_status = NameStatusDetails};
  if (IsFlat(version)) {
    dialect.namespace_in_query = true;
    dialect.keep_resource_case = true;
    dialect.labels_parameter = "labels";
    dialect.fields_parameter = "fields";
  }
  return dialect;
}

}  // namespace
}  // namespace legacy

std::map<GroupVersion, ClientDialect> LegacyClientDialects() {
  std::map<GroupVersion, ClientDialect> dialects;
  for (const std::string_view version : legacy::kVersions) {
    dialects[{"", std::string(version)}] = legacy::ClientDialectOf(version);
  }
  return dialects;
}

}  // namespace keelson
