// SPDX-License-Identifier: Apache-2.0
//
// The input is the bytes of a connection: an HTTP request, and after it WebSocket frames. The
// request goes, with no socket, to an API server that has v1 and the historical versions. It has
// no proxy route and admits no write, so each input meets the same objects.
#include <algorithm>
#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "base/strings.h"
#include "fuzz/samples.h"
#include "http/server/request_reader.h"
#include "http/server/websocket.h"
#include "keelson/api/latest.h"
#include "keelson/apiserver/api_server.h"
#include "keelson/base/json.h"
#include "keelson/http/url.h"
#include "keelson/legacy/routes.h"
#include "keelson/registry/registry.h"
#include "keelson/storage/memory.h"

namespace keelson::fuzz {
namespace {

// Only the objects in the namespace "vault" hold this.
constexpr char kVaultText[] = "kept-in-the-vault";

class AllButTheVault final : public Authorizer {
 public:
  Decision Authorize(const Context&, const User&, const Access& access) override {
    const std::string& resource = access.resource.resource;
    const bool open = !access.is_resource() || resource == "nodes" || resource == "namespaces" ||
                      (!access.namespace_.empty() && access.namespace_ != "vault");
    return {open ? Decision::kAllow : Decision::kDeny};
  }
};

class NoWrites final : public Admission {
 public:
  absl::Status Validate(const AdmissionRequest& request, const Object*) override {
    return ForbiddenError(request.resource, request.call.name, "nothing may change");
  }
};

class ReadOnlyServer {
 public:
  ReadOnlyServer() {
    std::vector<rest::Route> routes;
    for (const GroupVersionKind& gvk : {GroupVersionKind{"", "v1", "Pod"},
                                        {"", "v1", "Service"},
                                        {"", "v1", "Node"},
                                        {"", "v1", "Namespace"},
                                        {"apps", "v1", "Deployment"}}) {
      const Kind& kind = *latest::scheme().Find(gvk);
      const std::shared_ptr<Store> store = Must(registry_.MakeStore(kind), "a store is made");
      Fill(*store);
      routes.push_back({.resource = kind, .service = store});
      routes.push_back(
          {.resource = kind, .subresource = "status", .service = store->MakeSubresource({})});
    }
    RequireOk(server_->AddRoutes(Must(LegacyRoutes(routes, latest::scheme()), "views are made")),
              "views are served");
    RequireOk(server_->AddRoutes(routes), "routes are served");
  }

  // With the first piece of a stream in its body.
  http::Response Answer(http::Request request) {
    // A read of a future resourceVersion waits for as long as it is let.
    const Context ctx = Context().WithTimeout(absl::Milliseconds(50));
    http::Response response = server_->Handle(ctx, std::move(request));
    if (response.stream != nullptr) {
      response.stream->Start([] {});
      response.stream->Read(ctx, response.body);
    }
    return response;
  }

 private:
  static void Fill(Store& store) {
    const ObjectKey keys[] = {{"default", "a"}, {"default", "b"}, {"vault", "c"}};
    for (const ObjectKey& key : keys) {
      Object object = store.kind().New();
      ObjectMeta& metadata = *object.mutable_metadata();
      metadata.set_name(key.name);
      if (store.kind().namespaced) metadata.set_namespace_(key.namespace_);
      (*metadata.mutable_labels())["app"] = metadata.namespace_() == "vault" ? kVaultText : "web";
      RequireOk(store.Create({.namespace_ = metadata.namespace_()}, object, {}).status(),
                "an object is stored");
    }
  }

  Registry registry_ =
      Must(Registry::Create({.storage = MakeMemoryStorage(), .scheme = latest::scheme()}),
           "a registry is made");
  std::shared_ptr<ApiServer> server_ =
      Must(ApiServer::Create({.scheme = latest::scheme(),
                              .authenticators = {MakeBearerTokenAuthenticator({{"t", {"me"}}})},
                              .authorizer = std::make_shared<AllButTheVault>(),
                              .admission = {std::make_shared<NoWrites>()}}),
           "a server is made");
};

// The request that `bytes` start with, if they arrive `piece` at a time. `rest` gets what follows.
std::optional<http::Request> ReadRequest(std::string_view bytes, std::size_t piece,
                                         std::string& rest) {
  const http::ListenerLimits limits;
  std::atomic<std::size_t> buffered = 0;
  http::RequestReader reader(limits, buffered);
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    rest += bytes.substr(at, piece);
    if (!reader.done() && reader.Consume(rest)) return std::nullopt;
  }
  if (!reader.done()) return std::nullopt;
  return reader.TakeRequest();
}

std::string RepliesToFrames(std::string_view frames, std::size_t piece) {
  std::string in;
  std::string out;
  for (std::size_t at = 0; at < frames.size(); at += piece) {
    in += frames.substr(at, piece);
    if (!http::websocket::AnswerFrames(in, 256, out)) break;
  }
  return out;
}

void CheckTarget(const std::string& text) {
  const absl::StatusOr<http::Target> target = http::Target::Parse(text);
  if (Refused(target.status())) return;
  const http::Target again = Must(http::Target::Parse(target->ToString()), "a target reads back");
  Require(again.path == target->path && again.query == target->query,
          "a target reads back the same", target->ToString());
}

void CheckAnswer(const http::Response& response) {
  for (const auto& [name, value] : response.headers) {
    Require(value.find_first_of(std::string_view("\r\n\0", 3)) == std::string::npos,
            "a header of the answer is one line", name);
  }
  if (response.status < 400) {
    Require(!absl::StrContains(response.body, kVaultText),
            "no spelling of a URL gets past the authorizer", response.body);
    return;
  }
  // Kubernetes answers a bad resourceVersion, and some faults in a patch, with a 500 that has no
  // reason.
  Require(response.status != 500 || !absl::StrContains(response.body, "InternalError"),
          "bad input is no internal error", response.body);
  if (response.headers.Get("Content-Type") != "application/json") return;
  const Value status = Must(ParseJson(response.body), "a failure is well-formed");
  Require(status["kind"] == Value("Status") && status["code"] == Value(response.status),
          "a failure is a Status", response.body);
}

void CheckPaths(std::string_view input) {
  static ReadOnlyServer server;
  std::string frames;
  std::string frames_again;
  const std::optional<http::Request> request = ReadRequest(input, input.size(), frames);
  const std::optional<http::Request> again = ReadRequest(input, 1 + input.size() / 5, frames_again);
  Require(request.has_value() == again.has_value(), "where a request is cut does not decide it");
  if (!request) return;
  Require(request->target == again->target && request->body == again->body &&
              std::ranges::equal(request->headers, again->headers) && frames == frames_again,
          "where a request is cut makes no difference");
  RequireSame(RepliesToFrames(frames, frames.size()), RepliesToFrames(frames, 3),
              "where frames are cut makes no difference");
  http::websocket::AcceptValue(*request);
  CheckTarget(request->target);
  if (absl::StrContains(ToAbsl(input), kVaultText)) return;  // An answer may repeat it.
  CheckAnswer(server.Answer(*request));
}

Texts PathSeeds() {
  Texts seeds;
  const auto add = [&](std::string_view line, std::string_view headers = "",
                       std::string_view rest = "") {
    seeds.push_back(Cat(line, " HTTP/1.1\r\nHost: h\r\n", headers, "\r\n", rest));
  };
  const auto add_with_body = [&](std::string_view line, std::string_view type,
                                 std::string_view body) {
    add(line, Cat("Content-Type: application/", type, "\r\nTransfer-Encoding: chunked\r\n"),
        Cat(absl::Hex(body.size()), "\r\n", body, "\r\n0\r\n\r\n"));
  };
  add("GET /api/v1/namespaces/default/pods?limit=1&labelSelector=app%3Dweb&pretty=true");
  add("GET /api/v1/namespaces/vault/pods/c", "Authorization: Bearer t\r\nImpersonate-User: u\r\n");
  add("GET /apis/apps/v1/namespaces/default/deployments/a/status",
      "Accept: application/json;as=Table;g=meta.k8s.io;v=v1;q=0.9, application/yaml\r\n");
  add("GET /api/v1/nodes?watch=1&fieldSelector=metadata.name=a&resourceVersion=1");
  add("GET /api/v1/watch/namespaces/default/services",
      "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
      "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n",
      "\x89\x81mask!\x01\x81mask!\x80\x81mask!\x88\x82mask\x6e\x89");
  add("GET /api/v1beta1/pods/c?namespace=vault");
  add("GET /api/v1beta1/watch/minions?fields=name%3Da&labels=app");
  add("GET /api/v1beta2/pods?namespace=default&fields=DesiredState.Host=");
  add("GET /api/v1beta2/redirect/services/a:80");
  add("GET /api/v1beta3/proxy/namespaces/default/pods/a/b");
  add("GET /api/v1beta3/namespaces/default/pods");
  add("GET /apis/apps");
  add("HEAD /readyz?verbose&exclude=ping");
  add("DELETE /api/v1/namespaces/default/pods?dryRun=All&gracePeriodSeconds=0");
  add("DELETE /api/v1/nodes/a", "Content-Length: 2\r\nExpect: 100-continue\r\n", "{}");
  add_with_body("POST /api/v1beta1/pods", "json", R"({"ID":"d","kind":"Pod"})");
  add_with_body("PUT /api/v1/nodes/a?fieldValidation=Strict", "yaml", "metadata: {name: a}");
  add_with_body("PATCH /api/v1beta3/nodes/a", "json-patch+json",
                R"([{"op":"add","path":"/spec","value":{}}])");
  add_with_body("PATCH /api/v1/nodes/a?fieldManager=m&force=true", "apply-patch+yaml",
                "{apiVersion: v1, kind: Node, metadata: {name: a}}");
  return seeds;
}

}  // namespace

Target PathsTarget() {
  return {"paths", CheckPaths, PathSeeds, [] {
            return Texts{"/namespaces/",
                         "vault",
                         "default",
                         "/watch",
                         "/proxy",
                         "/status",
                         "/..",
                         "%2F",
                         "%2e",
                         "%00",
                         "v1beta1",
                         "v1beta2",
                         "v1beta3",
                         "namespace=",
                         "&continue=",
                         "&timeout=",
                         "&timeoutSeconds=",
                         "&resourceVersionMatch=",
                         "NotOlderThan",
                         "Exact",
                         "&sendInitialEvents=",
                         "&allowWatchBookmarks=",
                         "&includeObject=",
                         "&propagationPolicy=",
                         "metadata.namespace",
                         "PartialObjectMetadata",
                         "vnd.kubernetes.protobuf",
                         "merge-patch+json",
                         "strategic-",
                         "Impersonate-Group: ",
                         "Impersonate-Extra-",
                         "/version"};
          }};
}

}  // namespace keelson::fuzz
