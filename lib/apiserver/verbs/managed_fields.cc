// SPDX-License-Identifier: Apache-2.0
#include "apiserver/verbs/managed_fields.h"

#include <string>
#include <string_view>

#include "apiserver/verbs/options.h"
#include "base/utf8.h"
#include "keelson/runtime/given_empty.h"

namespace keelson::apiserver {
namespace {

// The printable part of the product's name, as far as it fits.
std::string ManagerFromUserAgent(std::string_view agent) {
  std::string name;
  agent = agent.substr(0, agent.find('/'));
  while (!agent.empty()) {
    const Utf8Character next = DecodeUtf8(agent);
    agent.remove_prefix(next.size);
    if (!next.valid() || !IsPrintable(next.code)) continue;
    if (name.size() + next.size > kMaxFieldManagerSize) break;
    AppendUtf8(name, next.code);
  }
  return name;
}

}  // namespace

FieldManager ManagerOf(const Exchange& exchange) {
  const Endpoint& endpoint = *exchange.endpoint;
  const std::string_view named = exchange.info.query.Text("fieldManager");
  FieldManager manager{
      .name = named.empty() ? ManagerFromUserAgent(exchange.request.headers.Get("User-Agent"))
                            : std::string(named),
      .subresource = endpoint.route.subresource,
      .time = exchange.options.clock->Now(),
      .ignored_fields = endpoint.route.ignored_fields,
      .scheme = &endpoint.scheme};
  if (endpoint.route.convert_for_owners) {
    manager.convert = [&exchange](const Object& object, const GroupVersionKind& to) {
      return exchange.endpoint->route.convert_for_owners(exchange.call.ctx, object, to);
    };
  }
  return manager;
}

void RecordWrite(const Exchange& exchange, const Object* current, Object& object) {
  const rest::Route& route = exchange.endpoint->route;
  ObjectMeta* metadata = object.mutable_metadata();
  if (current == nullptr && metadata != nullptr && route.subresource.empty()) {
    // A creation cannot set these, so its manager does not own them.
    metadata->clear_deletion_timestamp();
    metadata->clear_deletion_grace_period_seconds();
  }
  RecordUpdate(*exchange.endpoint->recorded_kind, current, object, ManagerOf(exchange));
}

void NoteClearedOwners(Object& object) {
  const ObjectMeta& metadata = object.metadata();
  if (metadata.managed_fields().empty() &&
      runtime::WasGivenEmpty(metadata, ObjectMeta::kManagedFieldsFieldNumber)) {
    object.mutable_metadata()->add_managed_fields();
  }
}

}  // namespace keelson::apiserver
