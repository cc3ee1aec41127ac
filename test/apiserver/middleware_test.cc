// SPDX-License-Identifier: Apache-2.0
#include "keelson/apiserver/middleware.h"

#include <string>

#include "apiserver/fixture.h"
#include "keelson/meta/errors.h"
#include "support/check.h"

namespace keelson::test {
namespace {

TEST_CASE("middleware reads a request as the server does") {
  const Access watch = Ok(AccessOf(
      TestServer::MakeRequest("GET " + kNotes + "?watch=1&fieldSelector=metadata.name%3Da")));
  CHECK(watch.verb == "watch");
  CHECK(watch.resource == GroupVersionResource{"example.com", "v1", "notes"});
  CHECK(watch.namespace_ == "shop");
  CHECK(watch.name == "a");
  CHECK_FALSE(Ok(AccessOf(TestServer::MakeRequest("GET /healthz"))).is_resource());
  CHECK(IsBadRequest(AccessOf(TestServer::MakeRequest("GET /api/%zz")).status()));
}

TEST_CASE("middleware refuses a request with the server's own bytes") {
  TestServer api;
  const std::string accept =
      GENERATE(as<std::string>(), "application/json", "application/yaml", kProtobuf);
  const std::string target = kMaps + "/absent?pretty=true";
  const Answer served = api.Get(target, accept);
  const http::Request request = TestServer::MakeRequest("GET " + target, "", {{"Accept", accept}});
  const http::Response made = StatusReply(request, NotFoundError({"", "configmaps"}, "absent"));
  CHECK(made.status == served.status);
  CHECK(made.headers.Get("Content-Type") == accept);
  CHECK(made.body == served.text);
  CHECK(StatusReply(request, TooManyRequestsError("busy", 3)).headers.Get("Retry-After") == "3");
  CHECK(StatusReply(request, absl::OkStatus()).status == 500);
}

}  // namespace
}  // namespace keelson::test
