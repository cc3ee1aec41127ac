// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apiserver/admission/attempts.h"
#include "apiserver/audit/trail.h"
#include "apiserver/replies/negotiation.h"
#include "apiserver/routing/endpoint.h"
#include "apiserver/routing/request_info.h"
#include "keelson/apiserver/api_server.h"

namespace keelson::apiserver {

class RouteTable;

// One request on its way through the server. Each step fills in what the later ones need.
struct Exchange {
  const ApiServerOptions& options;
  // As it was when the request came.
  const RouteTable& table;
  http::Request& request;
  bool routes_pending = false;

  RequestInfo info;
  rest::Call call;

  // Set once a resource request has been routed.
  std::shared_ptr<const Endpoint> endpoint;
  Representation representation;

  std::shared_ptr<AuditTrail> audit;  // Null unless it is audited.
  std::vector<std::string> warnings;
  // Why the request failed, where the caller is not told.
  mutable std::string withheld_cause;
  mutable Attempts attempts;
};

}  // namespace keelson::apiserver
