// SPDX-License-Identifier: Apache-2.0
#include "legacy/serving/dialect.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "base/strings.h"
#include "keelson/http/url.h"
#include "keelson/legacy/scheme.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/versioner.h"
#include "legacy/serving/fields.h"

namespace keelson::legacy {
namespace {

// The property that `key` names in any case, or null.
const auto* PropertyInAnyCase(const Schema& schema, const std::string& key) {
  auto found = schema.properties.find(key);
  if (found == schema.properties.end()) {
    found = std::ranges::find_if(schema.properties, [&key](const auto& property) {
      return absl::EqualsIgnoreCase(property.first, key);
    });
  }
  return found == schema.properties.end() ? nullptr : &*found;
}

// The decoders do without this, but a patch must hit the very key that it means. A field's second
// spelling stays, for the decoder to refuse.
void RecaseKeys(const Schema* schema, Value& value) {
  if (schema == nullptr) return;
  if (value.is_array()) {
    for (Value& item : value.mutable_array()) RecaseKeys(schema->items, item);
  }
  if (!value.is_map()) return;
  std::set<std::string_view> taken;
  for (const auto& [name, property] : schema->properties) {
    if (value.Find(name) != nullptr) taken.insert(name);
  }
  std::vector<Value::Map::Member> members = value.mutable_map().TakeMembers();
  for (auto& [key, member] : members) {
    const auto* property = PropertyInAnyCase(*schema, key);
    if (property != nullptr && taken.insert(property->first).second) key = property->first;
    RecaseKeys(property != nullptr ? property->second.schema : schema->additional, member);
  }
  value = Value::Map(std::move(members));
}

void RespellBody(const Kind& kind, Value& body) {
  RecaseKeys(kind.schema.get(), body);
  // Every version reads both Minion and Node.
  const Kind* named = KindIn(kind.gvk.version, body["kind"].as_string());
  if (named != nullptr && named->gvk == kind.gvk) body.Ensure("kind") = kind.gvk.kind;
}

Object HistoricalStatus(std::string_view version, meta::v1::Status status) {
  if (status.code() == 0) status.set_code(200);
  return ConvertTo(version, status).value_or(status);
}

Value::Map ListMetadata(const Kind& resource, std::string_view namespace_name,
                        const meta::v1::ListMeta& metadata) {
  const std::string link = SelfLinkOf(resource, namespace_name);
  const std::string& version = metadata.resource_version();
  if (!IsFlat(resource.gvk.version)) {
    return {{"metadata", Value::Map{{"selfLink", link}, {"resourceVersion", version}}}};
  }
  return {{"creationTimestamp", nullptr},
          {"selfLink", link},
          {"resourceVersion", Versioner::Parse(version).value_or(0)}};
}

}  // namespace

rest::Dialect ServerDialectOf(std::string_view version) {
  rest::Dialect dialect{
      .proxy_prefixes = true,
      .read_fields =
          [version](const Kind& own, const FieldSelector& sent) {
            return SelectorToV1(version, own.plural, sent);
          },
      .respell = RespellBody,
      .write_status =
          [version](const meta::v1::Status& status) { return HistoricalStatus(version, status); },
      .write_list = ListMetadata};
  if (IsFlat(version)) {
    dialect.namespace_in_query = true;
    dialect.labels_parameter = "labels";
    dialect.fields_parameter = "fields";
  }
  return dialect;
}

std::string SelfLinkOf(const Kind& resource, std::string_view namespace_name,
                       std::string_view name) {
  http::Target link{.path = Cat("/api/", resource.gvk.version)};
  if (!namespace_name.empty() && IsFlat(resource.gvk.version)) {
    link.query.emplace_back("namespace", namespace_name);
  } else if (!namespace_name.empty()) {
    Append(link.path, "/namespaces/", namespace_name);
  }
  Append(link.path, "/", resource.plural, name.empty() ? "" : "/", name);
  return link.ToString();
}

}  // namespace keelson::legacy
