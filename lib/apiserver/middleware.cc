// SPDX-License-Identifier: Apache-2.0
#include "keelson/apiserver/middleware.h"

#include <utility>

#include "apiserver/replies/failure.h"
#include "apiserver/replies/reply.h"
#include "apiserver/routing/request_info.h"
#include "apiserver/routing/route_table.h"
#include "keelson/base/status_macros.h"

namespace keelson {

absl::StatusOr<Access> AccessOf(const http::Request& request) {
  KEELSON_ASSIGN_OR_RETURN(apiserver::RequestInfo info, apiserver::ParseRequest(request, {}));
  return std::move(info.access);
}

http::Response StatusReply(const http::Request& request, const absl::Status& error) {
  const apiserver::RouteTable no_routes;
  const absl::StatusOr<apiserver::RequestInfo> info = apiserver::ParseRequest(request, no_routes);
  return apiserver::FailureReply(request, no_routes, info.ok() ? info->query : apiserver::Query(),
                                 apiserver::FailureStatus(error));
}

}  // namespace keelson
