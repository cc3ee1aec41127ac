// SPDX-License-Identifier: Apache-2.0
#include "client/dialect.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/status_macros.h"

namespace keelson::client_internal {
namespace {

const ClientDialect& DialectOf(const ClientOptions& options, const GroupVersion& version) {
  static const auto* const kUsual = new ClientDialect;
  const auto found = options.dialects.find(version);
  return found == options.dialects.end() ? *kUsual : found->second;
}

const ClientDialect& DialectOf(const ObjectApi& api) {
  return DialectOf(api.client().options(), api.kind().gvk.group_version());
}

}  // namespace

std::string_view LabelsParameter(const ClientOptions& options, const GroupVersion& version) {
  return DialectOf(options, version).labels_parameter;
}

absl::StatusOr<http::Target> SpellSelection(const ClientOptions& options,
                                            const GroupVersion& version,
                                            const Selection& selection) {
  const ClientDialect& dialect = DialectOf(options, version);
  const auto& [namespace_name, resource, fields] = selection;
  http::Target target;
  if (!namespace_name.empty() && dialect.namespace_in_query) {
    target.query.emplace_back("namespace", namespace_name);
  } else if (!namespace_name.empty()) {
    Append(target.path, "/namespaces/", namespace_name);
  }
  if (!resource.empty()) {
    Append(target.path, "/",
           dialect.keep_resource_case ? std::string(resource)
                                      : absl::AsciiStrToLower(ToAbsl(resource)));
  }
  if (fields.empty()) return target;
  std::string selector(fields);
  if (dialect.convert_fields) {
    KEELSON_ASSIGN_OR_RETURN(selector, dialect.convert_fields(resource, fields));
  }
  target.query.emplace_back(dialect.fields_parameter, std::move(selector));
  return target;
}

absl::StatusOr<Object> DecodeStatusReply(const ClientOptions& options, const GroupVersion& version,
                                         std::string_view body, Format format) {
  const ClientDialect& dialect = DialectOf(options, version);
  const Kind& kind = KindOf<meta::v1::Status>();
  if (!dialect.respell_status || format != Format::kJson) return Decode(body, format, kind);
  KEELSON_ASSIGN_OR_RETURN(Value json, ParseJson(body));
  dialect.respell_status(json);
  return FromValue(json, kind);
}

absl::StatusOr<ObjectList<Object>> DecodeListReply(const ObjectApi& api, std::string_view body,
                                                   Format format) {
  const ClientDialect& dialect = DialectOf(api);
  if (!dialect.read_metadata || format != Format::kJson)
    return DecodeList(body, format, api.kind());
  KEELSON_ASSIGN_OR_RETURN(Value json, ParseJson(body));
  const ObjectMeta metadata = dialect.read_metadata(json);
  absl::StatusOr<ObjectList<Object>> list = ListFromValue(std::move(json), api.kind());
  if (list.ok()) list->resource_version = metadata.resource_version();
  return list;
}

Identity IdentityOf(const ObjectApi& api, const Object& object) {
  const auto of = [](const ObjectMeta& metadata) {
    return Identity{{metadata.namespace_(), metadata.name()}, metadata.resource_version()};
  };
  const ClientDialect& dialect = DialectOf(api);
  if (!dialect.read_metadata || object.empty()) return of(object.metadata());
  return of(dialect.read_metadata(ToValue(object)));
}

void SetResourceVersion(const ObjectApi& api, const std::string& resource_version, Object& object) {
  ObjectMeta* metadata = object.mutable_metadata();
  if (metadata != nullptr && !DialectOf(api).read_metadata) {
    metadata->set_resource_version(resource_version);
  }
}

}  // namespace keelson::client_internal
