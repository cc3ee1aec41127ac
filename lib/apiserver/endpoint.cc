// SPDX-License-Identifier: Apache-2.0
#include "apiserver/endpoint.h"

#include <algorithm>
#include <utility>

#include "apiserver/dialect.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson::apiserver {

namespace {

absl::Status CheckRoute(const rest::Route& route) {
  const GroupVersionKind& gvk = route.resource.gvk;
  const auto refuse = [&](std::string_view why) {
    return absl::InvalidArgumentError(Cat("the route for ", Quote(gvk.ToString()), " ", why));
  };
  if (route.service == nullptr) return refuse("has no service");
  if (!IsPathSegment(gvk.version) || !IsPathSegment(route.resource.plural) ||
      !(gvk.group.empty() || IsPathSegment(gvk.group)) ||
      !(route.subresource.empty() || IsPathSegment(route.subresource))) {
    return refuse("needs a group, a version, a plural and a subresource that can be in a URL");
  }
  if (!route.table.columns.empty() && !route.table.cells) return refuse("has columns but no cells");
  if (route.dialect != nullptr && route.wire_kind().prototype == nullptr) {
    return refuse("has a dialect, and so needs a message type");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Endpoint>> MakeEndpoint(rest::Route route,
                                                             const Scheme& server_scheme) {
  KEELSON_RETURN_IF_ERROR(CheckRoute(route));
  return std::make_shared<const Endpoint>(std::move(route), server_scheme);
}

Endpoint::Endpoint(rest::Route source, const Scheme& server_scheme)
    : route(std::move(source)), scheme(route.scheme.value_or(server_scheme)) {
  rest::Service* service = route.service.get();
  const Kind& own = service->kind();
  admission_resource = (route.body || own.plural.empty() ? route.resource : own).group_resource();
  is_view = route.wire_kind().gvk != own.gvk;
  has_protobuf = route.protobuf && route.wire_kind().prototype != nullptr && dialect() == nullptr;

  getter = dynamic_cast<rest::Getter*>(service);
  creator = dynamic_cast<rest::Creator*>(service);
  updater = dynamic_cast<rest::Updater*>(service);
  deleter = dynamic_cast<rest::Deleter*>(service);
  if (!route.subresource.empty()) return;  // A subresource has no collection.
  lister = dynamic_cast<rest::Lister*>(service);
  watcher = dynamic_cast<rest::Watcher*>(service);
  collection_deleter = dynamic_cast<rest::CollectionDeleter*>(service);
}

bool Endpoint::Serves(Verb verb) const {
  switch (verb) {
    case Verb::kGet:
      return getter != nullptr;
    case Verb::kList:
      return lister != nullptr;
    case Verb::kWatch:
      return watcher != nullptr;
    case Verb::kCreate:
      return creator != nullptr;
    case Verb::kUpdate:
      return updater != nullptr;
    case Verb::kPatch:
      return updater != nullptr && route.patch;
    case Verb::kDelete:
      return deleter != nullptr;
    case Verb::kDeleteCollection:
      return collection_deleter != nullptr;
    case Verb::kOther:
      break;
  }
  return false;
}

bool Endpoint::Takes(PatchType type) const {
  if (dialect() != nullptr) return type != PatchType::kApply;
  // A custom kind, which has no protobuf form, takes no strategic merge patch.
  return type != PatchType::kStrategic || has_protobuf;
}

std::vector<std::string_view> Endpoint::VerbNames() const {
  std::vector<std::string_view> names;
  for (const Verb verb : {Verb::kCreate, Verb::kDelete, Verb::kDeleteCollection, Verb::kGet,
                          Verb::kList, Verb::kPatch, Verb::kUpdate, Verb::kWatch}) {
    if (Serves(verb)) names.push_back(VerbName(verb));
  }
  if (route.custom && creator != nullptr) {
    std::rotate(names.begin(), names.begin() + 1, std::ranges::find(names, "update"));
  }
  return names;
}

std::string Endpoint::Name() const {
  return Cat(route.resource.plural, route.subresource.empty() ? "" : "/", route.subresource);
}

SharedObject Endpoint::ToWire(SharedObject object) const {
  if (dialect() != nullptr && object.gvk() == KindOf<meta::v1::Status>().gvk) {
    const auto status = object.object();
    if (!status.ok()) return object;  // Encoding it fails likewise.
    return SharedObject(SpelledStatus(dialect(), (*status)->As<meta::v1::Status>()));
  }
  if (!is_view || object.gvk() != route.service->kind().gvk) return object;
  return object.View(scheme, route.wire_kind().gvk);
}

}  // namespace keelson::apiserver
