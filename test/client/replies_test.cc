// SPDX-License-Identifier: Apache-2.0
//
// What the client makes of replies that a healthy server would not give on demand.

#include "client/scripted_server.h"
#include "keelson/api/batch/v1/types.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/base/json.h"
#include "keelson/client/api.h"
#include "keelson/client/discovery.h"
#include "support/check.h"

namespace keelson::test {
namespace {

Api<core::v1::ConfigMap> MapsOf(const ScriptedServer& server) {
  return Api<core::v1::ConfigMap>(server.client(), "n");
}

std::string EventFor(Format format, const std::string& name) {
  core::v1::ConfigMap map;
  map.mutable_metadata()->set_name(name);
  std::string event;
  REQUIRE_OK(AppendEvent(event, format, EventType::kAdded, Ok(Encode(map, format))));
  return event;
}

Turn PageOf(const std::string& name, const std::string& version, const std::string& next) {
  return {200,
          {R"({"metadata":{"resourceVersion":")" + version + R"(","continue":")" + next +
           R"("},"items":[{"metadata":{"name":")" + name + R"("}}]})"}};
}

TEST_CASE("a watch gives the same events wherever its stream is cut, and drops half an event") {
  const Format format = GENERATE(Format::kJson, Format::kProtobuf);
  const std::string last = EventFor(format, "c");
  const std::string stream =
      EventFor(format, "é}\"") + EventFor(format, "b") + last.substr(0, last.size() / 2);
  for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
    const ScriptedServer server({{200,
                                  {stream.substr(0, cut), stream.substr(cut)},
                                  {{"Content-Type", std::string(MediaType(format))}}}});
    auto watch = Ok(MapsOf(server).Watch(TestContext()));
    std::string names;
    while (const auto event = Ok(watch.Next(TestContext())))
      names += event->object.metadata().name();
    CHECK(names == "é}\"b");
  }
}

TEST_CASE("a watch's ERROR event is its Status, and ends the watch") {
  const ScriptedServer server(
      {{200,
        {R"({"type":"ERROR","object":)" + FailureTurn(410, "Expired").pieces[0] + "}\n",
         EventFor(Format::kJson, "a")}}});
  auto watch = Ok(MapsOf(server).Watch(TestContext(), {.resource_version = "1"}));
  CHECK(IsExpired(watch.Next(TestContext()).status()));
  CHECK(IsExpired(watch.Next(TestContext()).status()));
}

TEST_CASE("a bookmark decodes though it has no name and a null required list") {
  const std::string bookmark =
      R"({"type":"BOOKMARK","object":{"kind":"Job","apiVersion":"batch/v1",)"
      R"("metadata":{"resourceVersion":"288"},)"
      R"("spec":{"template":{"metadata":{},"spec":{"containers":null}}},"status":{}}})";
  const ScriptedServer server({{200, {bookmark, bookmark}}});
  Kind kind = KindOf<batch::v1::Job>();
  if (GENERATE(false, true)) kind.prototype = nullptr;
  ObjectWatch watch =
      Ok(ObjectApi(server.client(), kind).Watch(TestContext(), {.bookmarks = true}));
  for (int i = 0; i < 2; ++i) {
    const WatchEvent<Object> event = Ok(watch.Next(TestContext())).value();
    CHECK(event.type == EventType::kBookmark);
    CHECK(event.object.metadata().resource_version() == "288");
  }
  CHECK(server.requests()[0].target == "/apis/batch/v1/jobs?allowWatchBookmarks=true&watch=true");
}

TEST_CASE("a watch outlives the request time-out, and notices a silent peer by itself") {
  const ScriptedServer server(
      {{.pieces = {EventFor(Format::kJson, "a")}, .ending = Turn::kGoesSilent}},
      {.timeout = absl::Milliseconds(900)});
  auto watch = Ok(MapsOf(server).Watch(TestContext(), {.timeout = absl::Milliseconds(1)}));
  CHECK(server.requests()[0].target.ends_with("?timeoutSeconds=1&watch=true"));
  CHECK(Ok(watch.Next(TestContext())).has_value());
  CHECK(absl::IsUnavailable(watch.Next(TestContext()).status()));
}

TEST_CASE("a broken or garbled watch is an error, not an end") {
  const ScriptedServer server({{.ending = Turn::kBreaks}, {200, {"<html>"}}});
  for (const absl::StatusCode code :
       {absl::StatusCode::kUnavailable, absl::StatusCode::kInternal}) {
    CHECK(Ok(MapsOf(server).Watch(TestContext())).Next(TestContext()).status().code() == code);
  }
}

TEST_CASE("a list whose snapshot expires starts again, and at last in one request") {
  const Turn expired = FailureTurn(410, "Expired");
  const ScriptedServer server(
      {PageOf("a", "1", "t1"), expired, PageOf("b", "2", "t2"), expired, PageOf("c", "3", "")});
  const auto list =
      Ok(MapsOf(server).List(TestContext(), {.resource_version = "1", .page_size = 1}));
  REQUIRE(list.items.size() == 1);
  CHECK(list.items[0].metadata().name() == "c");
  CHECK(list.resource_version == "3");
  std::vector<std::string> queries;
  for (const http::Request& request : server.requests()) {
    queries.push_back(request.target.substr(request.target.find("configmaps")));
  }
  CHECK(queries == std::vector<std::string>{
                       "configmaps?limit=1&resourceVersion=1&resourceVersionMatch=NotOlderThan",
                       "configmaps?continue=t1&limit=1", "configmaps?limit=1",
                       "configmaps?continue=t2&limit=1", "configmaps"});
}

TEST_CASE("a reply that is no list, or a page that repeats, is never taken for a list") {
  for (const Turn& turn : {Turn{200, {"{}"}}, Turn{200, {R"({"items":1})"}}, Turn{200, {"<html>"}},
                           Turn{200, {R"({"items":[1]})"}}, PageOf("a", "1", "same")}) {
    CAPTURE(turn.pieces);
    CHECK(absl::IsInternal(MapsOf(ScriptedServer({turn})).List(TestContext()).status()));
  }
}

TEST_CASE("a port that is no 32-bit integer is an error, not another number") {
  for (const std::string port : {"80.5", "4294967376"}) {
    const ScriptedServer server({{200, {R"({"spec":{"ports":[{"targetPort":)" + port + "}]}}"}}});
    const auto service = Api<core::v1::Service>(server.client(), "n").Get(TestContext(), "a");
    CHECK(MessageOf(service).find("targetPort") != std::string::npos);
  }
}

TEST_CASE("a field from a newer server survives an update") {
  core::v1::ConfigMap stored;
  stored.mutable_metadata()->set_name("a");
  core::v1::ConfigMap::GetReflection()->MutableUnknownFields(&stored)->AddLengthDelimited(99,
                                                                                          "new");
  const ScriptedServer server({{200, {Ok(Encode(stored, Format::kProtobuf))}}});
  REQUIRE_OK(MapsOf(server).Modify(TestContext(), "a", [](core::v1::ConfigMap& map) {
    map.set_immutable(true);
    return absl::OkStatus();
  }));
  stored.set_immutable(true);
  REQUIRE(server.requests().size() == 2);
  CHECK(server.requests()[0].headers.Get("Accept").starts_with(MediaType(Format::kProtobuf)));
  CHECK(server.requests()[1].body == Ok(Encode(stored, Format::kProtobuf)));
  CHECK(server.requests()[1].body.find("new") != std::string::npos);
}

TEST_CASE("an apply sends exactly the fields that are set") {
  core::v1::Pod pod;
  pod.mutable_metadata()->set_name("a");
  pod.mutable_metadata()->set_resource_version("7");
  pod.mutable_metadata()->add_managed_fields()->set_manager("other");
  pod.mutable_status();
  pod.mutable_spec()->set_automount_service_account_token(false);
  pod.mutable_spec()->add_volumes()->mutable_volume_source()->mutable_empty_dir();
  core::v1::Container& container = *pod.mutable_spec()->add_containers();
  container.set_name("c");
  container.mutable_resources();
  container.mutable_liveness_probe()->set_period_seconds(3);
  container.add_ports()->set_name("http");

  const ScriptedServer server({{200, {"{}"}}}, {.user_agent = "mine/1.0 (linux)"});
  REQUIRE_OK(Api<core::v1::Pod>(server.client(), "n").Apply(TestContext(), pod, {.force = true}));
  CHECK(server.requests()[0].target == "/api/v1/namespaces/n/pods/a?fieldManager=mine&force=true");
  CHECK(Ok(ParseJson(server.requests()[0].body)) == Ok(ParseJson(R"({
    "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"},
    "spec": {"automountServiceAccountToken": false, "volumes": [{"emptyDir": {}}], "containers": [
      {"name": "c", "livenessProbe": {"periodSeconds": 3}, "ports": [{"name": "http"}]}]}})")));
}

TEST_CASE("an eviction that a budget refuses is not retried") {
  const ScriptedServer server({FailureTurn(429, "TooManyRequests", {{"Retry-After", "0"}}), {}});
  CHECK(IsTooManyRequests(Api<core::v1::Pod>(server.client(), "n").Evict(TestContext(), "a")));
}

TEST_CASE("Modify gives up on an object that always conflicts") {
  std::vector<Turn> turns;
  for (int i = 0; i < 20; ++i) {
    turns.push_back({200, {R"({"metadata":{"name":"a"}})"}});
    turns.push_back(FailureTurn(409, "Conflict"));
  }
  const ScriptedServer server(turns);
  const auto freeze = [](core::v1::ConfigMap& map) {
    map.set_immutable(true);
    return absl::OkStatus();
  };
  CHECK(IsConflict(MapsOf(server).Modify(TestContext(), "a", freeze).status()));
  CHECK(server.requests().size() == turns.size());
}

TEST_CASE("plain discovery puts the preferred version first and leaves out a failing group") {
  const Turn mice = {200, {R"({"resources": [{"name": "mice/status", "kind": "Mouse"},
    {"name": "mice", "kind": "Mouse", "namespaced": true, "verbs": ["get"], "shortNames": ["m"]}]})"}};
  const ScriptedServer server({{404},
                               {200, {R"({"groups": [
    {"name": "down", "versions": [{"version": "v1"}]},
    {"name": "zoo", "versions": [{"version": "v1"}, {"version": "v2"}],
     "preferredVersion": {"version": "v2"}}]})"}},
                               {503},
                               mice});
  const std::vector<DiscoveredResource> found =
      Ok(Discovery(server.client()).Refresh(TestContext()));
  REQUIRE(found.size() == 2);
  CHECK(found[0].verbs == std::vector<std::string>{"get"});
  CHECK(found[0].subresources == std::vector<std::string>{"status"});
  CHECK(Ok(Discovery(server.client()).Resolve(TestContext(), "m")).gvr().ToString() ==
        "zoo/v2, Resource=mice");
  CHECK(server.requests().size() == 5);
}

}  // namespace
}  // namespace keelson::test
