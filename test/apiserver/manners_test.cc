// SPDX-License-Identifier: Apache-2.0
#include "keelson/rest/manners.h"

#include <string>
#include <vector>

#include "apiserver/fixture.h"
#include "keelson/meta/errors.h"
#include "support/check.h"

namespace keelson::test {
namespace {

const std::string kMemos = "/apis/example.com/v2/namespaces/shop/memos";

void AddMemos(TestServer& api, const rest::Manners& manners) {
  std::vector<rest::Route> routes;
  for (const char* subresource : {"", "draft", "margin", "title"}) {
    routes.push_back(Computed::Route(ExampleKind("Memo", "memos", "v2")));
    routes.back().subresource = subresource;
    routes.back().manners = manners;
  }
  REQUIRE_OK(api.server().AddRoutes(routes));
}

TEST_CASE("a resource can word its own refusals") {
  using Asked = rest::Manners::Request;
  TestServer api;
  AddMemos(api, {.has_url = [](const Asked& asked) { return asked.in_namespace; },
                 .wrong_verb = [](const Asked& asked) { return BadRequestError(asked.verb); },
                 .no_subresource = [](const Asked& asked) { return BadRequestError(asked.name); }});
  CHECK(api.Get(kMemos + "/a").status == 200);
  CHECK(api.Get("/apis/example.com/v2/memos").text == "404 page not found\n");
  CHECK(api.Send("DELETE " + kMemos + "/a").json["message"] == "delete");
  CHECK(api.Get(kMemos + "/a/other").json["message"] == "a");
}

TEST_CASE("a resource can choose its order in discovery") {
  TestServer api;
  AddMemos(api, {.first_subresource = "title"});
  const Value memos = api.Get("/apis/example.com/v2").json;
  Value::Array names;
  for (const Value& entry : memos["resources"].as_array()) names.push_back(entry["name"]);
  CHECK(Value(names) == Yaml("[memos, memos/title, memos/draft, memos/margin]"));

  const Kind kind = ExampleKind("Slip", "slips", "v3");
  REQUIRE_OK(api.server().AddRoutes({{.resource = kind,
                                      .service = Ok(api.registry().MakeStore(kind)),
                                      .patch = false,
                                      .manners = {.verb_order = {"watch", "patch", "get"}}}}));
  CHECK(api.Get("/apis/example.com/v3").json["resources"].as_array().at(0)["verbs"] ==
        Yaml("[watch, get, create, delete, deletecollection, list, update]"));
}

}  // namespace
}  // namespace keelson::test
