// SPDX-License-Identifier: Apache-2.0
//
// The server's edge: the only code that reads a rest::Dialect, or asks whether there is one. Each
// function takes any version, and for most gives Kubernetes' conventions.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "apiserver/exchange.h"

namespace keelson::apiserver {

// Routes.

// InvalidArgument: the route cannot be served in its dialect.
absl::Status CheckDialect(const rest::Route& route);
// InvalidArgument: `added` cannot be in one version with `served`.
absl::Status CheckSameDialect(const Endpoint& added, const Endpoint& served);
// Takes from a new endpoint what its version cannot do.
void FitToDialect(Endpoint& endpoint);

// URLs. `info` has its `routes`.

// Reads /proxy or /redirect, and then [/namespaces/NAME]/RESOURCE/ID, if the version has such URLs
// and this is one. `path` is what follows the version.
bool ParsePrefixedProxy(Segments path, RequestInfo& info);
bool HasNamespaceInPath(const RequestInfo& info);
// Once the path has been read, makes `info.access` what it would be for the same request in the
// service's own version.
//
// BadRequest: the namespace is malformed.
absl::Status TranslateRequest(std::string_view method, RequestInfo& info);
// The selectors of a request that has been translated.
absl::StatusOr<LabelSelector> LabelsInQuery(const RequestInfo& info);
absl::StatusOr<FieldSelector> FieldsInQuery(const RequestInfo& info);

// Bodies.

// A request's body, ready for the decoder. It may point into the request.
class SpelledBody {
 public:
  // A body that does not parse stays as it is, for the decoder to refuse.
  SpelledBody(const rest::Route& route, const Kind& kind, std::string_view bytes, Format format);

  std::string_view bytes() const { return respelled_ ? *respelled_ : sent_; }
  Format format() const { return respelled_ ? Format::kJson : format_; }

 private:
  std::string_view sent_;
  Format format_;
  std::optional<std::string> respelled_;
};

// Likewise for a tree of the route's wire kind, or a patch of one.
void Respell(const rest::Route& route, Value& body);

// The endpoint whose version the request's body is in. That is the request's own unless one of the
// two has a dialect. Valid as long as `exchange` is.
const Endpoint& BodyEndpoint(const Exchange& exchange, Format format);

// Replies. `version` may be null.

// As much of `offer` as the version can answer with.
Offer OfferIn(const VersionRoutes* version, const Offer& offer);

// What is sent for `status`.
Object SpelledStatus(const VersionRoutes* version, meta::v1::Status status);
// Likewise for what a service answered with. Returns false if there is nothing to respell.
bool RespellStatus(const rest::Route& route, SharedObject& reply);

// A list's JSON up to its `items` key. Empty where a list starts as usual.
std::string ListHead(const Exchange& exchange, const meta::v1::ListMeta& metadata);

}  // namespace keelson::apiserver
