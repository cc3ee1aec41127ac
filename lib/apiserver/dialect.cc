// SPDX-License-Identifier: Apache-2.0
#include "apiserver/dialect.h"

#include <utility>

#include "apiserver/routing/route_table.h"
#include "base/strings.h"
#include "keelson/base/json.h"
#include "keelson/base/yaml.h"

namespace keelson::apiserver {

SpelledBody::SpelledBody(const rest::Dialect* dialect, const Kind& kind, std::string_view bytes,
                         Format format)
    : sent_(bytes), format_(format) {
  if (dialect == nullptr || !dialect->respell || format == Format::kProtobuf) return;
  absl::StatusOr<Value> tree = format == Format::kJson ? ParseJson(bytes) : ParseYaml(bytes);
  if (!tree.ok()) return;
  Respell(dialect, kind, *tree);
  respelled_ = ToJson(*tree);
}

void Respell(const rest::Dialect* dialect, const Kind& kind, Value& body) {
  if (dialect != nullptr && dialect->respell && body.is_map()) dialect->respell(kind, body);
}

const Endpoint& BodyEndpoint(const Exchange& exchange, Format format) {
  const Endpoint& own = *exchange.endpoint;
  const GroupVersionKind& expected = own.route.wire_kind().gvk;
  if (format == Format::kProtobuf || !exchange.table.HasDialects(expected.group)) return own;
  const SpelledBody body(own.dialect(), own.route.wire_kind(), exchange.request.body, format);
  const absl::StatusOr<GroupVersionKind> claimed = PeekKind(body.bytes(), body.format());
  if (!claimed.ok() || claimed->group != expected.group || claimed->version == expected.version) {
    return own;
  }
  const VersionRoutes* version = exchange.table.FindVersion(claimed->group, claimed->version);
  if (version == nullptr || (version->dialect() == nullptr && own.dialect() == nullptr)) return own;
  for (const auto& other : version->endpoints) {
    if (other->admission_resource == own.admission_resource &&
        other->route.subresource == own.route.subresource &&
        other->route.service->kind().gvk == own.route.service->kind().gvk) {
      return *other;
    }
  }
  return own;
}

Object SpelledStatus(const rest::Dialect* dialect, meta::v1::Status status) {
  if (dialect == nullptr || !dialect->write_status) return status;
  return dialect->write_status(status);
}

std::string ListHead(const Exchange& exchange, const meta::v1::ListMeta& metadata) {
  const rest::Route& route = exchange.endpoint->route;
  if (route.dialect == nullptr || !route.dialect->write_list) return {};
  const Kind& item = route.wire_kind();
  const Value list_kind = item.list_kind.empty() ? item.gvk.kind + "List" : item.list_kind;
  std::string head = Cat(R"({"kind":)", ToJson(list_kind), R"(,"apiVersion":)",
                         ToJson(Value(item.gvk.api_version())), ",");
  for (const auto& [key, value] :
       route.dialect->write_list(route.resource, exchange.call.namespace_, metadata)) {
    Append(head, ToJson(Value(key)), ":", ToJson(value), ",");
  }
  return head;
}

}  // namespace keelson::apiserver
