// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/metrics.h"

#include <optional>
#include <sstream>
#include <string>

#include "apiserver/fixture.h"
#include "keelson/http/metrics.h"
#include "support/check.h"
#include "support/scrape.h"

namespace keelson::test {
namespace {

// "LABELS VALUE" for each sample of apiserver_request_total, with only the labels' values.
std::string RequestTotals(TestServer& api) {
  std::string totals;
  std::istringstream lines(api.server().metrics()->Scrape(TestContext()));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("apiserver_request_total{")) continue;
    bool quoted = false;
    for (const char c : line.substr(0, line.rfind(' '))) {
      if (c == '"') quoted = !quoted;
      if (c == ',' || (quoted && c != '"')) totals += c;
    }
    totals += line.substr(line.rfind(' ')) + "\n";
  }
  return totals;
}

TEST_CASE("/metrics needs a caller who is allowed it") {
  TestServer api;
  CHECK(api.Send("GET /metrics", "", {{"Authorization", "Bearer guess"}}).status == 401);
  CHECK(api.Send("GET /metrics", "", {{"Authorization", "Bearer alice"}}).status == 403);
  CHECK(api.server().Handle(TestContext(), {.target = "/metrics"}).status == 403);
  CHECK(api.Send("POST /metrics").status == 405);

  const Answer page = api.Get("/metrics");
  CHECK(page.status == 200);
  CHECK(page.headers.Get("Content-Type") == "text/plain; version=0.0.4; charset=utf-8");
  CHECK_THAT(page.text,
             test::Contains("\napiserver_request_total{code=\"403\",component=\"\",dry_run=\"\","
                            "group=\"\",resource=\"\",scope=\"\",subresource=\"/metrics\","
                            "verb=\"GET\",version=\"\"} 2\n"));
  // The scrape itself is the one in flight.
  CHECK(SampleOf(page.text, "apiserver_current_inflight_requests") == "0 1");
}

TEST_CASE("requests are counted under kube-apiserver's labels") {
  TestServer api;
  api.Send("POST " + kMaps, MapJson("a"));
  api.Send("POST " + kMaps + "?dryRun=All", MapJson("b"));
  for (const char* name : {"/a", "/a", "/b", "/c", "/d"}) api.Get(kMaps + name);
  api.Get(kNotes + "/a");
  api.Get(kMaps);
  api.Get("/api/v1/configmaps");
  api.Send("PUT " + kMaps + "/a", MapJson("a", "new"));
  api.Send("PATCH " + kMaps + "/a", "{}", {{"Content-Type", "application/merge-patch+json"}});
  api.Send("PATCH " + kMaps + "/a?fieldManager=m", R"({"apiVersion":"v1","kind":"ConfigMap"})",
           {{"Content-Type", "application/apply-patch+yaml"}});
  api.Send("DELETE " + kMaps);
  api.Get("/readyz/ping");
  api.server().Refuse({.method = "POST"}, 429, "too many");

  CHECK(RequestTotals(api) == R"(200,,,,,,/readyz,GET, 1
200,apiserver,,,configmaps,cluster,,LIST,v1 1
200,apiserver,,,configmaps,namespace,,DELETE,v1 1
200,apiserver,,,configmaps,namespace,,LIST,v1 1
200,apiserver,,,configmaps,resource,,APPLY,v1 1
200,apiserver,,,configmaps,resource,,GET,v1 2
200,apiserver,,,configmaps,resource,,PATCH,v1 1
200,apiserver,,,configmaps,resource,,PUT,v1 1
200,apiserver,,example.com,notes,resource,,GET,v1 1
201,apiserver,,,configmaps,resource,,POST,v1 1
201,apiserver,All,,configmaps,resource,,POST,v1 1
404,apiserver,,,configmaps,resource,,GET,v1 3
429,,,,,,,POST, 1
)");
  CHECK(SampleOf(api.Get("/metrics").text, "apiserver_request_duration_seconds_count",
                 {R"(resource="configmaps")", R"(verb="GET")"}) == "5");
}

TEST_CASE("nothing that a client writes becomes a label") {
  TestServer api;
  for (const std::string word : {"one", "two", "three"}) {
    api.Get("/" + word);
    api.Get("/api/v1/" + word);
    api.Get("/apis/" + word + "/v1/things");
    api.Get(kMaps + "/a/" + word);
    api.Get("/readyz/" + word);
    api.Send(word + " /" + word);
    api.Send("POST " + kMaps + "?dryRun=" + word, MapJson("a"));
    api.Send("GET " + kMaps, "", {{"Authorization", "Bearer alice"}});
  }
  CHECK(RequestTotals(api) == R"(403,,,,,,,LIST, 3
404,,,,,,,GET, 6
404,,,,,,,LIST, 6
404,,,,,,,other, 3
404,,,,,,/readyz,GET, 3
422,apiserver,,,configmaps,resource,,POST,v1 3
)");
}

TEST_CASE("a watch is long-running until it ends, and then is counted") {
  TestServer api;
  const auto read = [&](const std::string& name) {
    return SampleOf(api.Get("/metrics").text, name,
                    {R"(resource="configmaps")", R"(verb="WATCH")"});
  };
  api.AddMap("a");
  api.AddMap("b");
  std::optional<EventReader> leaving = api.Watch(kMaps + "?watch=1");
  EventReader staying = api.Watch(kMaps + "?watch=1");
  CHECK(read("apiserver_longrunning_requests") == "2");
  CHECK(read("apiserver_request_total") == "0");

  leaving.reset();
  CHECK(read("apiserver_longrunning_requests") == "1");
  CHECK(read("apiserver_request_total") == "1");

  api.maps().Retire();
  for (const char* event : {"ADDED a", "ADDED b", "end"}) CHECK(staying.NextSummary() == event);
  CHECK(read("apiserver_longrunning_requests") == "0");
  CHECK(read("apiserver_request_total") == "2");
  CHECK(SampleOf(api.Get("/metrics").text, "apiserver_watch_events_total") == "2");
}

TEST_CASE("a route's series outlast its replacement, and go with its removal") {
  TestServer api;
  const Kind kind = ExampleKind("Relic", "relics");
  const auto get = [&] {
    api.Get("/apis/example.com/v1/namespaces/shop/relics/a");
    return api.Get("/metrics").text;
  };
  REQUIRE_OK(api.server().AddRoutes({Computed::Route(kind)}));
  get();
  REQUIRE_OK(api.server().ReplaceRoutes(kind.group_resource(), {Computed::Route(kind)}));
  CHECK(SampleOf(get(), "apiserver_request_total", {R"(resource="relics")"}) == "2");
  api.server().RemoveRoutes(kind.group_resource());
  CHECK_THAT(get(), !test::Contains("relics"));
}

TEST_CASE(
    "a server shows the registry that it is given, even if that has taken a name of its own") {
  const auto metrics = std::make_shared<MetricRegistry>();
  const auto mine = Ok(metrics->MakeGauge("apiserver_request_total", "Mine."));
  mine->Set(7);
  TestServer api({.metrics = metrics});
  CHECK(api.Get(kMaps).status == 200);
  CHECK(SampleOf(api.Get("/metrics").text, "apiserver_request_total") == "7");

  const auto alone = http::MakeMetricsHandler(metrics);
  CHECK(SampleOf(alone->Handle(TestContext(), {}).body, "apiserver_request_total") == "7");
  CHECK(alone->Handle(TestContext(), {.method = "POST"}).status == 405);
}

}  // namespace
}  // namespace keelson::test
