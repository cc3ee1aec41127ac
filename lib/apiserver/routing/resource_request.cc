// SPDX-License-Identifier: Apache-2.0
#include "apiserver/routing/resource_request.h"

#include <utility>

#include "apiserver/admission/phases.h"
#include "apiserver/dialect.h"
#include "apiserver/proxying/connection.h"
#include "apiserver/proxying/proxy.h"
#include "apiserver/replies/failure.h"
#include "apiserver/replies/reply.h"
#include "apiserver/replies/table.h"
#include "apiserver/verbs/options.h"
#include "apiserver/verbs/patch.h"
#include "apiserver/verbs/watch.h"
#include "apiserver/verbs/writes.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson::apiserver {
namespace {

// Whether the endpoint has a URL of this form, for any method.
bool HasUrl(const Endpoint& endpoint, const RequestInfo& info) {
  if (info.unroutable || (info.watch_prefix && endpoint.watcher == nullptr)) return false;
  if (!endpoint.route.resource.namespaced) return !info.in_namespace;
  return !info.named || (info.in_namespace && !info.access.namespace_.empty());
}

rest::Manners::Request RequestTo(const rest::Route& route, const RequestInfo& info) {
  return {.resource = route.resource,
          .verb = VerbName(info.verb),
          .in_namespace = info.in_namespace,
          .named = info.named,
          .name = info.access.name};
}

// Whether the verb belongs to this form of URL.
bool FitsUrl(const Endpoint& endpoint, const RequestInfo& info) {
  if (info.verb == Verb::kList || info.verb == Verb::kWatch) return true;
  if (endpoint.route.resource.namespaced && info.access.namespace_.empty()) return false;
  if (info.verb == Verb::kCreate) return info.named == !endpoint.route.subresource.empty();
  return info.named == (info.verb != Verb::kDeleteCollection);
}

absl::Status CheckUrl(const Endpoint& endpoint, const RequestInfo& info) {
  if (!HasUrl(endpoint, info)) return NoSuchResourceError();
  if (info.verb == Verb::kWatch && endpoint.watcher == nullptr && endpoint.lister != nullptr) {
    return MethodNotAllowedError(endpoint.route.resource.group_resource(), "watch");
  }
  if (!endpoint.Serves(info.verb) || !FitsUrl(endpoint, info)) {
    const auto refuse = endpoint.route.manners.wrong_verb;
    return refuse != nullptr ? refuse(RequestTo(endpoint.route, info)) : NoSuchMethodError();
  }
  if (info.named && !IsPathSegment(info.access.name)) {
    return BadRequestError(Cat("the name ", Quote(info.access.name),
                               " is invalid: it may not be '.' or '..', or contain '%'"));
  }
  return absl::OkStatus();
}

absl::Status NoEndpointError(const RequestInfo& info) {
  const auto parent =
      info.routes != nullptr ? info.routes->Find(info.resource_in_url().resource, "") : nullptr;
  const auto refuse = parent != nullptr ? parent->route.manners.no_subresource : nullptr;
  return refuse != nullptr ? refuse(RequestTo(parent->route, info)) : NoSuchResourceError();
}

Offer OfferFor(const Endpoint& endpoint, Verb verb) {
  const bool is_list = verb == Verb::kList || verb == Verb::kDeleteCollection;
  return {.yaml = verb != Verb::kWatch,
          .protobuf = endpoint.has_protobuf,
          .table = true,
          .metadata_kind = is_list ? "PartialObjectMetadataList" : "PartialObjectMetadata",
          .stream = verb == Verb::kWatch || verb == Verb::kList};
}

void DescribeCall(Exchange& exchange) {
  const Access& access = exchange.info.access;
  rest::Call& call = exchange.call;
  if (exchange.info.in_namespace) call.namespace_ = access.namespace_;
  // A watch of one object is a watch of the collection, with a selector.
  if (exchange.info.named && exchange.info.verb != Verb::kWatch) call.name = access.name;
  call.version = exchange.info.resource_in_url().group_version();
  call.warnings = &exchange.warnings;
  OfferAdmission(exchange);
  const std::string& deprecation = exchange.endpoint->route.deprecation_warning;
  if (!deprecation.empty()) call.Warn(deprecation);
}

absl::StatusOr<http::Response> ServeGet(const Exchange& exchange) {
  const rest::GetOptions options{std::string(exchange.info.query.Text("resourceVersion"))};
  KEELSON_ASSIGN_OR_RETURN(SharedObject object,
                           exchange.endpoint->getter->Get(exchange.call, options));
  return ObjectReply(exchange, 200, std::move(object));
}

absl::StatusOr<http::Response> ServeList(const Exchange& exchange) {
  KEELSON_ASSIGN_OR_RETURN(const rest::ListOptions options, ReadListOptions(exchange));
  KEELSON_ASSIGN_OR_RETURN(rest::ListResult list,
                           exchange.endpoint->lister->List(exchange.call, options));
  return ListReply(exchange, std::move(list));
}

absl::StatusOr<http::Response> ServeVerb(const Exchange& exchange) {
  switch (exchange.info.verb) {
    case Verb::kGet:
      return ServeGet(exchange);
    case Verb::kList:
      return ServeList(exchange);
    case Verb::kWatch:
      return ServeWatch(exchange);
    case Verb::kCreate:
      return ServeCreate(exchange);
    case Verb::kUpdate:
      return ServeUpdate(exchange);
    case Verb::kDelete:
      return ServeDelete(exchange);
    case Verb::kDeleteCollection:
      return ServeDeleteCollection(exchange);
    case Verb::kPatch:
      return ServePatch(exchange);
    case Verb::kOther:
      break;
  }
  return NoSuchMethodError();
}

}  // namespace

absl::StatusOr<http::Response> ServeResource(Exchange& exchange) {
  const RequestInfo& info = exchange.info;
  const GroupVersionResource& resource = info.resource_in_url();
  const VersionRoutes* version = info.routes;
  if (version == nullptr && !resource.group.empty() &&
      exchange.table.FindGroup(resource.group) == nullptr) {
    return PageNotFound();
  }
  if (version != nullptr) {
    exchange.endpoint = version->Find(resource.resource, info.access.subresource);
  }
  if (exchange.endpoint == nullptr) return NoEndpointError(info);
  if (exchange.endpoint->locator != nullptr) {
    DescribeCall(exchange);
    return ServeProxy(exchange);
  }
  if (exchange.endpoint->connector != nullptr) {
    KEELSON_RETURN_IF_ERROR(CheckUrl(*exchange.endpoint, info));
    DescribeCall(exchange);
    return ServeConnection(exchange);
  }
  const rest::Route& route = exchange.endpoint->route;
  if (route.manners.has_url != nullptr && !route.manners.has_url(RequestTo(route, info))) {
    return PageNotFound();
  }
  KEELSON_RETURN_IF_ERROR(CheckUrl(*exchange.endpoint, info));

  DescribeCall(exchange);
  const Offer offer = OfferIn(version, OfferFor(*exchange.endpoint, info.verb));
  KEELSON_ASSIGN_OR_RETURN(exchange.representation,
                           Negotiate(exchange.request.headers, info.query, offer));
  // A table's options are refused now, and not after a write has been made.
  if (exchange.representation.shape == Shape::kTable) {
    KEELSON_RETURN_IF_ERROR(TableWriter::Create(exchange).status());
  }
  return ServeVerb(exchange);
}

}  // namespace keelson::apiserver
