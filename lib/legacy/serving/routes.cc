// SPDX-License-Identifier: Apache-2.0
#include "keelson/legacy/routes.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "keelson/base/status_macros.h"
#include "keelson/legacy/scheme.h"
#include "keelson/meta/time.h"
#include "keelson/rest/expirer.h"
#include "legacy/serving/collection.h"
#include "legacy/serving/dialect.h"

namespace keelson {
namespace legacy {
namespace {

// Those of today's subresources that the historical versions had.
constexpr std::pair<std::string_view, std::string_view> kHistoricalSubresources[] = {
    {"namespaces", "finalize"}, {"namespaces", "status"}, {"nodes", "proxy"}, {"nodes", "status"},
    {"pods", "binding"},        {"pods", "proxy"},        {"pods", "status"}, {"services", "proxy"},
};

bool HasHistory(const rest::Route& route) {
  const Kind& resource = route.resource;
  if (route.service == nullptr || resource.gvk.group_version() != GroupVersion{"", "v1"} ||
      KindIn(kVersions.front(), resource.gvk.kind) == nullptr) {
    return false;
  }
  const std::pair<std::string_view, std::string_view> name(resource.plural, route.subresource);
  return route.subresource.empty() || std::ranges::count(kHistoricalSubresources, name) != 0;
}

// Tells when a service's objects expire. It holds the service weakly, since the service's cache
// holds the views that hold this.
class ExpiryLookup {
 public:
  explicit ExpiryLookup(const rest::Route& route)
      : expirer_(std::dynamic_pointer_cast<rest::Expirer>(route.service)) {}

  // Nothing for an object that is being deleted, whose own timestamp is the one to show.
  std::optional<absl::Time> operator()(const ObjectMeta& metadata) const {
    const std::shared_ptr<rest::Expirer> expirer = expirer_.lock();
    if (expirer == nullptr || metadata.has_deletion_timestamp()) return std::nullopt;
    return expirer->ExpiryOf({metadata.namespace_(), metadata.name()});
  }

 private:
  std::weak_ptr<rest::Expirer> expirer_;
};

// Converts from v1, and adds what is shown but never stored. As a part of the conversion, it is
// done once for all who read one version of an object.
Scheme::Builder::Converter ServedConverter(const Kind& view, const ExpiryLookup& expiry_of) {
  return [&view, expiry_of](const Object& from, Object& to) -> absl::Status {
    const ObjectMeta& metadata = from.metadata();
    Object shown = from;
    if (const std::optional<absl::Time> expiry = expiry_of(metadata)) {
      *shown.mutable_metadata()->mutable_deletion_timestamp() = MakeTime(*expiry);
    }
    KEELSON_ASSIGN_OR_RETURN(to, LegacyScheme().Convert(std::move(shown), view.gvk));
    SetSelfLink(to, SelfLinkOf(view, metadata.namespace_(), metadata.name()));
    return absl::OkStatus();
  };
}

absl::StatusOr<Scheme> ServedScheme(const std::vector<const rest::Route*>& routes,
                                    const Scheme& own) {
  Scheme::Builder builder(LegacyScheme());
  builder.Add(own);
  for (const rest::Route* route : routes) {
    if (!route->subresource.empty()) continue;
    for (const std::string_view version : kVersions) {
      const Kind& view = *KindIn(version, route->resource.gvk.kind);
      builder.AddConversion(route->resource.gvk, view.gvk,
                            ServedConverter(view, ExpiryLookup(*route)));
    }
  }
  return builder.Build();
}

rest::Route HistoricalRoute(std::string_view version, const rest::Route& today) {
  rest::Route route{.resource = *KindIn(version, today.resource.gvk.kind),
                    .subresource = today.subresource,
                    .service = WithHistoricalVerbs(today.service),
                    .patch = today.patch,
                    .ignored_fields = today.ignored_fields};
  if (today.body) route.body = *KindIn(version, today.body->gvk.kind);
  route.merge = [expiry_of = ExpiryLookup(today)](const Object& current, const Object& sent) {
    absl::StatusOr<Object> merged = UpdateFromView(current, sent);
    if (merged.ok() && expiry_of(current.metadata())) {
      merged->mutable_metadata()->clear_deletion_timestamp();
    }
    return merged;
  };
  return route;
}

}  // namespace
}  // namespace legacy

absl::StatusOr<std::vector<rest::Route>> LegacyRoutes(const std::vector<rest::Route>& routes,
                                                      const Scheme& scheme) {
  std::vector<const rest::Route*> sources;
  for (const rest::Route& route : routes) {
    if (legacy::HasHistory(route)) sources.push_back(&route);
  }
  KEELSON_ASSIGN_OR_RETURN(const Scheme served, legacy::ServedScheme(sources, scheme));

  std::vector<rest::Route> views;
  for (const std::string_view version : legacy::kVersions) {
    const auto dialect = std::make_shared<const rest::Dialect>(legacy::ServerDialectOf(version));
    for (const rest::Route* source : sources) {
      rest::Route view = legacy::HistoricalRoute(version, *source);
      view.scheme = served;
      view.dialect = dialect;
      views.push_back(view);
      if (view.resource.plural != "minions") continue;
      // The same Minions, under today's names.
      view.resource.plural = source->resource.plural;
      view.resource.singular = source->resource.singular;
      views.push_back(std::move(view));
    }
  }
  return views;
}

}  // namespace keelson
