// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <stdexcept>
#include <string>

#include "apiserver/fixture.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/base/json.h"
#include "keelson/meta/errors.h"
#include "keelson/meta/v1/envelope.pb.h"
#include "support/check.h"

namespace keelson::test {
namespace {

// What a stream gives, read by read, until it has to wait.
std::vector<std::string> ReadyPieces(http::Stream& stream) {
  std::vector<std::string> pieces;
  stream.Start([] {});
  for (bool more = true; more;) {
    std::string piece;
    more = stream.Read(TestContext(), piece).step == http::Stream::Next::kMore;
    if (!piece.empty()) pieces.push_back(std::move(piece));
  }
  return pieces;
}

// A resource whose watches are refused as too old or, from version 7, throw.
class FailingWatcher final : public rest::Watcher {
 public:
  const Kind& kind() const override { return kind_; }
  absl::StatusOr<std::unique_ptr<rest::Watch>> OpenWatch(
      const rest::Call& /*call*/, const rest::WatchOptions& options) override {
    if (options.resource_version == "7") return std::make_unique<Throwing>();
    return MakeError(Reason::kExpired, "too old resource version");
  }

 private:
  struct Throwing final : rest::Watch {
    void Start(std::function<void()> /*wake*/) override {}
    absl::StatusOr<Batch> Read(const Context& /*ctx*/, std::size_t /*limit*/) override {
      throw std::runtime_error("broken");
    }
  };

  Kind kind_ = ExampleKind("Relic", "relics");
};

TEST_CASE("a watch from a version gets each later change, until its resource is retired") {
  TestServer api;
  const std::string version = api.AddMap("a");
  EventReader events = api.Watch(kMaps + "?watch=true&resourceVersion=" + version);
  api.AddMap("b");
  CHECK(events.NextSummary() == "ADDED b");
  api.Send("PUT " + kMaps + "/a", MapJson("a", "new"));
  api.Send("DELETE " + kMaps + "/b");
  CHECK(events.NextSummary() == "MODIFIED a");
  CHECK(events.NextSummary() == "DELETED b");
  api.maps().Retire();
  CHECK(events.NextSummary() == "end");
}

TEST_CASE("the watch prefix watches a collection or one object") {
  TestServer api;
  api.AddMap("a");
  api.AddMap("b");
  const std::string one = "/api/v1/watch/namespaces/shop/configmaps/b";
  CHECK(api.Watch("/api/v1/watch/configmaps").NextSummary() == "ADDED a");
  CHECK(api.Watch(one).NextSummary() == "ADDED b");
  CHECK(api.Get(one + "?fieldSelector=metadata.name=a").status == 400);
  CHECK(api.Send("DELETE " + one).status == 405);
  CHECK(api.Get(kMaps + "/b?watch=true").json["kind"] == "ConfigMap");
}

TEST_CASE("a watch speaks protobuf, views and tables, but not YAML") {
  TestServer api;
  api.AddMap("a", "one");
  api.AddMap("b");
  const auto frame = api.Watch(kMaps + "?watch=1", kProtobuf)
                         .NextEncoded()
                         .value_or(EventDecoder::Event{EventType::kError});
  CHECK(Ok(Decode(frame.object, Format::kProtobuf, KindOf<core::v1::ConfigMap>()))
            .metadata()
            .name() == "a");
  CHECK(api.Watch(kNotes + "?watch=1").Next()["object"]["text"] == "one");
  CHECK(api.Get(kMaps + "?watch=1", "application/yaml").status == 406);

  EventReader tables = api.Watch(kMaps + "?watch=1", kTableJson);
  CHECK(tables.Next()["object"]["columnDefinitions"].as_array().size() == 2);
  const Value second = tables.Next()["object"];
  CHECK(second["columnDefinitions"].is_null());
  CHECK(second["rows"].as_array().at(0)["cells"] == Yaml("[b, 1]"));
}

TEST_CASE("events share a write over HTTP, and each is a message over WebSocket") {
  TestServer api;
  for (const char* name : {"a", "b", "c"}) api.AddMap(name);
  const auto open = [&](http::Headers headers) {
    return api.server().Handle(TestContext(), TestServer::MakeRequest("GET " + kMaps + "?watch=1",
                                                                      "", std::move(headers)));
  };
  const http::Response chunked = open({});
  CHECK_FALSE(chunked.websocket.has_value());
  const std::vector<std::string> writes = ReadyPieces(*chunked.stream);
  REQUIRE(writes.size() == 1);
  CHECK(std::count(writes[0].begin(), writes[0].end(), '\n') == 3);

  http::Headers upgrade = {{"Connection", "keep-alive, Upgrade"}, {"Upgrade", "WebSocket"}};
  const http::Response text = open(upgrade);
  CHECK((text.websocket && !text.websocket->binary));
  const std::vector<std::string> messages = ReadyPieces(*text.stream);
  REQUIRE(messages.size() == 3);
  CHECK(Ok(ParseJson(messages[2]))["object"]["metadata"]["name"] == "c");

  upgrade.Add("Accept", kProtobuf);
  const http::Response binary = open(upgrade);
  CHECK((binary.websocket && binary.websocket->binary));
  meta::v1::WatchEvent event;
  CHECK(event.ParseFromString(ReadyPieces(*binary.stream).at(0)));
  CHECK(event.type() == "ADDED");
}

TEST_CASE("a change that comes while a long batch is being written is not missed") {
  TestServer api;
  for (const char* name : {"a", "b", "c"}) api.AddMap(name, std::string(200'000, 'x'));
  EventReader events = api.Watch(kMaps + "?watch=1");
  CHECK(events.NextSummary() == "ADDED a");
  api.AddMap("d");
  for (const char* next : {"ADDED b", "ADDED c", "ADDED d"}) CHECK(events.NextSummary() == next);
}

TEST_CASE("initial events end with an annotated bookmark") {
  TestServer api;
  const std::string version = api.AddMap("a");
  EventReader events = api.Watch(kMaps +
                                 "?watch=1&sendInitialEvents=true&allowWatchBookmarks=true"
                                 "&resourceVersionMatch=NotOlderThan");
  CHECK(events.NextSummary() == "ADDED a");
  const Value metadata = events.Next()["object"]["metadata"];
  CHECK(metadata["annotations"]["k8s.io/initial-events-end"] == "true");
  CHECK(metadata["resourceVersion"] == version);
}

TEST_CASE("an idle watch gets bookmarks periodically") {
  TestServer api({.limits = {.bookmark_interval = absl::Milliseconds(1)}});
  const std::string version = api.AddMap("a");
  EventReader events =
      api.Watch(kMaps + "?watch=1&allowWatchBookmarks=1&resourceVersion=" + version);
  CHECK(events.NextSummary() == "BOOKMARK ");
  CHECK(events.Next()["object"]["metadata"]["resourceVersion"] == version);
}

TEST_CASE("a watch times out, after a last bookmark if it allows them") {
  TestServer api({.limits = {.watch_timeout = absl::Milliseconds(5)}});
  const std::string target = kMaps + "?watch=1&resourceVersion=" + api.AddMap("a");
  CHECK(api.Watch(target).NextSummary() == "end");
  EventReader events = api.Watch(target + "&allowWatchBookmarks=true");
  CHECK(events.NextSummary() == "BOOKMARK ");
  CHECK(events.NextSummary() == "end");
}

TEST_CASE("timeoutSeconds ends a watch") {
  TestServer api;
  CHECK(api.Watch(kMaps + "?watch=1&timeoutSeconds=1").NextSummary() == "end");
}

TEST_CASE("a watch that is too old or that throws ends with an ERROR event") {
  TestServer api;
  const auto service = std::make_shared<FailingWatcher>();
  REQUIRE_OK(api.server().AddRoutes({{.resource = service->kind(), .service = service}}));
  for (const auto& [version, code] : {std::pair("1", 410), std::pair("7", 500)}) {
    EventReader events = api.Watch(
        std::string("/apis/example.com/v1/relics?watch=1&resourceVersion=") + version, kTableJson);
    const Value event = events.Next();
    CHECK(event["type"] == "ERROR");
    CHECK(event["object"]["code"] == code);
    CHECK(events.NextSummary() == "end");
  }
}

}  // namespace
}  // namespace keelson::test
