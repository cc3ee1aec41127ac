// SPDX-License-Identifier: Apache-2.0
#include "http/handlers.h"
#include "keelson/http/websocket_client.h"
#include "keelson/meta/errors.h"
#include "keelson/server/memory_resource.h"
#include "keelson/server/server.h"
#include "old_gizmo.pb.h"
#include "support/rest_client.h"

namespace keelson::test {
namespace {

using servertest::Gizmo;
using servertest::Receipt;
using servertest::Resize;

const std::string kOwnGizmos = "/apis/example.com/v1/namespaces/a/gizmos";
const std::string kOwnGizmo = kOwnGizmos + "/g";

// Gives each user the one verb that is their name.
struct VerbByName final : Authorizer {
  Decision Authorize(const Context& /*ctx*/, const User& user, const Access& access) override {
    return {user.name == "admin" || user.name == access.verb ? Decision::kAllow : Decision::kDeny};
  }
};

struct OneGizmo : RestClient {
  explicit OneGizmo(const Resource<Gizmo>& gizmos)
      : OneGizmo(Ok(Server::Create(
            {.resources = {gizmos}, .api = {.authorizer = std::make_shared<VerbByName>()}}))) {}
  explicit OneGizmo(Server made) : RestClient(made.Connect()), server(std::move(made)) {
    Create(kOwnGizmos, "{metadata: {name: g}, spec: {size: 1}}");
  }

  Server server;
};

TEST_CASE("a write's hooks may take the call, or leave it out") {
  const OneGizmo api(Resource<Gizmo>{
      .write = {.check =
                    [](const Gizmo& gizmo, const Gizmo*, const rest::Call& call) {
                      if (gizmo.spec().size() < 9 || call.user.name == "admin")
                        return absl::OkStatus();
                      return ForbiddenError({"example.com", "gizmos"}, "g", "too large for you");
                    },
                .prepare =
                    [](Gizmo& gizmo, const Gizmo*, const rest::Call& call) {
                      gizmo.mutable_spec()->set_color(call.user.name);
                    }},
      .status = {.prepare = [](Gizmo& gizmo, const Gizmo*) {
        gizmo.mutable_status()->set_phase("Set");
      }}});
  const RestClient patcher(api.server.Connect({.name = "patch"}));

  CHECK(patcher.MergePatch(kOwnGizmo, "spec: {size: 9}").code == 403);
  CHECK(patcher.MergePatch(kOwnGizmo, "spec: {size: 8}")["spec"]["color"] == "patch");
  CHECK(api.MergePatch(kOwnGizmo + "/status", "status: {phase: x}")["status"]["phase"] == "Set");
}

TEST_CASE("`scale` is read and written, and conflicts under apply, as a CRD's does") {
  const OneGizmo api(Resource<Gizmo>{.status_subresource = true,
                                     .scale = {{".spec.size", ".status.size", ".spec.color"}}});
  const auto apply = [&](const std::string& path, const std::string& manager,
                         const std::string& body) {
    return api.Send("PATCH", path + "?fieldManager=" + manager, Yaml(body),
                    "application/apply-patch+yaml");
  };
  const std::string whole =
      "{apiVersion: example.com/v1, kind: Gizmo, metadata: {name: h}, spec: {size: 2, color: a=b}}";
  const std::string scale = kOwnGizmos + "/h/scale";
  REQUIRE(apply(kOwnGizmos + "/h", "gitops", whole).code == 201);

  CHECK(api.Get(scale)["spec"]["replicas"] == 2);
  CHECK(api.Get(scale)["status"]["selector"] == "a=b");
  CHECK(apply(scale, "scaler",
              "{apiVersion: autoscaling/v1, kind: Scale, metadata: {name: h}, spec: {replicas: 3}}")
            .code == 409);
  CHECK(api.MergePatch(scale, "spec: {replicas: -1}").code == 422);
  CHECK(api.MergePatch(scale, "spec: {replicas: 1001}").code == 422);
  CHECK(api.MergePatch(scale, "spec: {replicas: 4}").code == 200);
  CHECK(api.Get(kOwnGizmos + "/h")["spec"]["size"] == 4);
  CHECK(apply(kOwnGizmos + "/h", "gitops", whole).code == 409);
}

TEST_CASE("a subresource that cannot work stops the server from being made") {
  const auto fault = [](const Resource<Gizmo>& gizmos) {
    return MessageOf(Server::Create({.resources = {gizmos}}));
  };
  const auto open = [](const auto&, const Value&) { return http::StreamWork(); };
  CHECK_THAT(fault({.scale = ScaleFields{}}), Contains("\".spec.replicas\""));
  CHECK_THAT(fault({.scale = {{".spec.color", ".status.size"}}}), Contains("type integer"));
  CHECK_THAT(fault({.subresources = {TextStream<Receipt>("log", {}, open)}}),
             Contains("of a Receipt"));
  CHECK_THAT(fault({.subresources = {TextStream<Gizmo>("a/b", {}, open)}}), Contains("in a URL"));
  CHECK(fault({.status_subresource = true,
               .subresources = {TextStream<Gizmo>("status", {}, open)}}) != "OK");
}

TEST_CASE("an action gets its object and a checked body, and writes by the resource's rules") {
  int runs = 0;
  const auto resize = [&](const Target<Gizmo>& gizmo,
                          const Resize& body) -> absl::StatusOr<Receipt> {
    ++runs;
    gizmo.call().Warn("it was " + std::to_string(gizmo->spec().size()));
    KEELSON_RETURN_IF_ERROR(gizmo.Update([&](Gizmo& latest) {
      latest.mutable_spec()->set_size(body.to());
      return absl::OkStatus();
    }));
    Receipt receipt;
    receipt.set_copies(body.to());
    return receipt;
  };
  const OneGizmo api(Resource<Gizmo>{
      .versions = {Version<servertest::old::Doodad, Gizmo>{.renames = {{"paint", "spec.color"}}}},
      .subresources = {Action<Gizmo, Resize, Receipt>("resize", resize)}});
  const std::string action = kOwnGizmo + "/resize";

  CHECK(api.Post(action, "to: 5001").Causes() == std::vector<std::string>{"Invalid to"});
  CHECK(api.Post(kOwnGizmos + "/absent/resize", "to: 2").code == 404);
  CHECK(api.Post(action + "?dryRun=All", "to: 2").code == 201);
  CHECK(api.Get(action).code == 405);
  CHECK(RestClient(api.server.Connect({.name = "update"})).Post(action, "to: 2").code == 403);
  CHECK(runs == 0);

  const Answer done = RestClient(api.server.Connect({.name = "create"})).Post(action, "to: 7");
  CHECK((done.code == 201 && done["kind"] == "Receipt" && done["copies"] == 7));
  CHECK(done.warnings == std::vector<std::string>{R"(299 - "it was 1")"});
  CHECK(api.Get(kOwnGizmo)["metadata"]["generation"] == 2);
  CHECK(api.Post(action, "to: 1001").Causes() == std::vector<std::string>{"Invalid spec.size"});
  CHECK(api.Send({.method = "POST", .target = action}).code == 201);
  CHECK(api.Post("/apis/example.com/v1alpha1/namespaces/a/doodads/g/resize", "to: 9").code == 201);
  CHECK(api.Get(kOwnGizmo)["spec"]["size"] == 9);
}

TEST_CASE("a text stream is refused with a Status, or runs until it is done or its client leaves") {
  Counter ended;
  const auto open = [&](const Target<Gizmo>& gizmo,
                        const Value& options) -> absl::StatusOr<http::StreamWork> {
    if (options["lines"].as_int() < 0) return BadRequestError("lines must not be negative");
    return [&ended, options, name = gizmo->metadata().name()](const Context& ctx,
                                                              http::Duplex& client) {
      for (int i = 0; i < options["lines"].as_int(); ++i) client.Queue(name + "\n");
      if (options["follow"].as_bool()) ctx.Sleep(absl::Minutes(5)).IgnoreError();
      ended.Raise();
      return options["lines"] == 3 ? absl::DataLossError("the disk failed") : absl::OkStatus();
    };
  };
  using Type = rest::ConnectParameter::Type;
  const OneGizmo api(
      Resource<Gizmo>{.subresources = {TextStream<Gizmo>(
                          "log", {{"lines", Type::kInteger}, {"follow", Type::kFlag}}, open)}});
  const auto transport = api.server.Connect({.name = "get"});
  const std::string log = kOwnGizmo + "/log";

  CHECK(api.Get(log + "?lines=-1")["reason"] == "BadRequest");
  CHECK(api.Get(kOwnGizmos + "/absent/log").code == 404);
  CHECK(Fetch(*transport, {.target = log + "?lines=2"}) == "200 g\ng\n");
  CHECK_THAT(Fetch(*transport, {.target = log + "?lines=3"}), Contains("cut short"));

  std::vector<std::unique_ptr<http::Reply>> followers(kMaxOpenStreams);
  for (auto& one : followers)
    one = Ok(transport->Send(TestContext(), {.target = log + "?follow=1"}));
  CHECK(followers.back()->status() == 200);
  CHECK(api.Get(log).code == 429);
  followers.clear();
  CHECK(ended.Await(2 + kMaxOpenStreams));
  CHECK(Fetch(*transport, {.target = log}) == "200 ");
}

TEST_CASE("an upgrade takes the verb `create` and its own protocol, and then carries both ways") {
  const auto echo = [](const Target<Gizmo>&, const Value&) {
    return [](const Context& ctx, http::Duplex& client) {
      std::string heard;
      KEELSON_RETURN_IF_ERROR(client.Read(ctx, heard).status());
      client.Queue("you said " + heard);
      return client.Flush(ctx);
    };
  };
  const OneGizmo api(
      Resource<Gizmo>{.subresources = {Upgrade<Gizmo>("console", "websocket", {}, echo),
                                       Upgrade<Gizmo>("serial", "rs232", {}, echo)}});
  const http::Headers offer = http::WebSocketClient::Offer("");
  const http::Request console{.target = kOwnGizmo + "/console", .headers = offer};

  CHECK(RestClient(api.server.Connect({.name = "get"})).Send(console).code == 403);
  CHECK(api.Get(console.target).code == 400);
  CHECK(api.Send({.target = kOwnGizmo + "/serial", .headers = offer}).code == 400);

  const auto accepted = Ok(api.server.Connect()->Send(TestContext(), console));
  const auto socket = Ok(http::WebSocketClient::Open(offer, *accepted, 100));
  REQUIRE_OK(socket->Send(TestContext(), "hello"));
  CHECK(Ok(socket->Receive(TestContext())) == "you said hello");
  CHECK(Ok(socket->Receive(TestContext())) == std::nullopt);

  const auto raw =
      Ok(api.server.Connect({.name = "create"})
             ->Send(TestContext(), {.method = "POST",
                                    .target = kOwnGizmo + "/serial",
                                    .headers = {{"Connection", "Upgrade"}, {"Upgrade", "rs232"}}}));
  const std::unique_ptr<http::Duplex> line = raw->TakeDuplex();
  REQUIRE(line != nullptr);
  line->Queue("x");
  REQUIRE_OK(line->Flush(TestContext()));
  std::string heard;
  while (Ok(line->Read(TestContext(), heard))) continue;
  CHECK(heard == "you said x");
}

Gizmo KeptGizmo(const std::string& name, const std::string& color) {
  Gizmo gizmo;
  gizmo.mutable_metadata()->set_namespace_("a");
  gizmo.mutable_metadata()->set_name(name);
  (*gizmo.mutable_metadata()->mutable_labels())["color"] = color;
  gizmo.mutable_spec()->set_color(color);
  gizmo.mutable_status()->set_phase("Kept");
  return gizmo;
}

// The types and names of the next `count` events.
std::string NextEvents(http::Reply& watch, int count) {
  std::string lines;
  while (std::ranges::count(lines, '\n') < count && Ok(watch.Read(TestContext(), lines))) continue;
  std::string events;
  for (std::size_t at = 0; at < lines.size(); at = lines.find('\n', at) + 1) {
    const Value event = Yaml(lines.substr(at, lines.find('\n', at) - at));
    events +=
        event["type"].as_string() + " " + event["object"]["metadata"]["name"].as_string() + ";";
  }
  return events;
}

TEST_CASE("what a program sets and removes can be listed, selected and watched, and not written") {
  const MemoryResource<Gizmo> kept(
      {.status_subresource = true,
       .fields = {{"spec.color", [](const Gizmo& gizmo) { return gizmo.spec().color(); }}}});
  REQUIRE_OK(kept.Set(KeptGizmo("g", "red")));
  REQUIRE_OK(kept.Set(KeptGizmo("h", "blue")));
  const Server server = Ok(Server::Create({.extensions = {kept}}));
  const RestClient api(server.Connect());
  const Value first = api.Get(kOwnGizmo).body;
  const auto red = Ok(server.Connect()->Send(
      TestContext(), {.target = kOwnGizmos + "?watch=1&labelSelector=color=red"}));

  CHECK(first["status"]["phase"] == "Kept");
  CHECK(api.Get(kOwnGizmos + "?fieldSelector=spec.color=blue")["items"].as_array().size() == 1);
  CHECK(api.Get("/apis/example.com/v1")["resources"].as_array().at(0)["verbs"] ==
        Yaml("[get, list, watch]"));
  CHECK(api.Delete(kOwnGizmo).code == 405);
  CHECK(NextEvents(*red, 1) == "ADDED g;");

  REQUIRE_OK(kept.Set(KeptGizmo("g", "red")));
  CHECK(api.Get(kOwnGizmo).body == first);
  REQUIRE_OK(kept.Set(KeptGizmo("g", "blue")));
  REQUIRE_OK(kept.Set(KeptGizmo("h", "red")));
  REQUIRE_OK(kept.Remove({"a", "h"}));
  REQUIRE_OK(kept.Remove({"a", "h"}));
  CHECK(NextEvents(*red, 3) == "DELETED g;ADDED h;DELETED h;");
  CHECK(api.Get(kOwnGizmo)["metadata"]["uid"] == first["metadata"]["uid"]);
  CHECK(IsInvalid(kept.Set(KeptGizmo("Not_A_Name", "red"))));
  CHECK(IsBadRequest(kept.Set(Gizmo())));
}

TEST_CASE("a watch of a program's objects from before its restart is told to list again") {
  std::string version;
  for (const bool restarted : {false, true}) {
    const MemoryResource<Gizmo> kept;
    for (const char* name : {"g", "h", "i"}) REQUIRE_OK(kept.Set(KeptGizmo(name, "red")));
    const Server server = Ok(Server::Create({.extensions = {kept}}));
    const RestClient api(server.Connect());
    if (!restarted) version = api.Get(kOwnGizmo)["metadata"]["resourceVersion"].as_string();
    if (restarted)
      CHECK(api.Get(kOwnGizmos + "?watch=1&resourceVersion=" + version)["object"]["code"] == 410);
  }
}

}  // namespace
}  // namespace keelson::test
