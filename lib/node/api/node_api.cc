// SPDX-License-Identifier: Apache-2.0
#include <vector>

#include "absl/strings/str_split.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/node/api.h"
#include "node/api/access.h"
#include "node/api/found_pod.h"
#include "node/api/logs.h"
#include "node/api/open_streams.h"
#include "node/api/ports.h"
#include "node/api/processes.h"

namespace keelson::node {
namespace {

// For all that comes before a response's head.
constexpr absl::Duration kApiRequestTimeout = absl::Minutes(1);

// /WHAT/NAMESPACE/POD/UID/CONTAINER. The uid may be left out, and for a log must be. Ports have no
// container.
struct ApiPath {
  static std::optional<ApiPath> Parse(const std::string& text) {
    std::vector<std::string> parts = absl::StrSplit(text, '/');
    if (parts.size() < 4) return std::nullopt;
    ApiPath path{parts[1], {parts[2], parts[3]}};
    if (path.what != "portForward") {
      if (path.what != "containerLogs" && path.what != "exec" && path.what != "attach") {
        return std::nullopt;
      }
      path.container = parts.back();
      parts.pop_back();
    }
    if (parts.size() == 5 && path.what != "containerLogs") {
      path.uid = parts.back();
      parts.pop_back();
    }
    if (parts.size() != 4) return std::nullopt;
    return path;
  }

  std::string what;
  ObjectKey pod;
  std::string uid;
  std::string container;
};

http::Response PlainResponse(int status, std::string text) {
  return {.status = status,
          .headers = {{"Content-Type", "text/plain; charset=utf-8"},
                      {"X-Content-Type-Options", "nosniff"}},
          .body = std::move(text)};
}

}  // namespace

// A stream's work names the runtime by reference: it runs only before Stop returns.
struct NodeApi::State {
  absl::StatusOr<http::Response> Serve(const Context& ctx, const http::Request& request) const {
    KEELSON_RETURN_IF_ERROR(streams->CheckNotStopped());
    KEELSON_ASSIGN_OR_RETURN(const http::Target target, http::Target::Parse(request.target));
    const bool health = target.path == "/healthz";
    KEELSON_RETURN_IF_ERROR(CheckApiCaller(ctx, client, name, request, health ? "healthz" : ""));
    const std::optional<ApiPath> path = ApiPath::Parse(target.path);
    if (!health && !path) return PlainResponse(404, "404 page not found\n");
    const bool only_read = health || path->what == "containerLogs";
    if (request.method != "GET" && (only_read || request.method != "POST")) {
      return PlainResponse(405, "405: Method Not Allowed");
    }
    if (health) return PlainResponse(200, "ok");
    KEELSON_ASSIGN_OR_RETURN(const FoundPod pod,
                             FoundPod::Find(ctx, client, name, *runtime, path->pod, path->uid));
    if (only_read) return OpenLog(ctx, target, pod, path->container);
    if (path->what == "portForward") return OpenPorts(request, target, pod);
    return OpenProcess(request, target, pod, *path);
  }

  absl::StatusOr<http::Response> OpenLog(const Context& ctx, const http::Target& target,
                                         const FoundPod& pod, const std::string& container) const {
    KEELSON_ASSIGN_OR_RETURN(const auto wanted,
                             LogRequest::Parse(target, client.options().clock->Now()));
    KEELSON_ASSIGN_OR_RETURN(const std::string id, pod.LogId(container, wanted.previous));
    // A trial, since an error after the head could only break the connection.
    const absl::Status readable = runtime->ReadLog(
        ctx, id, {.tail_lines = 0}, [](absl::Time, std::string_view) { return absl::OkStatus(); });
    if (!readable.ok()) {
      return MakeError(Reason::kInternalError,
                       Cat("unable to retrieve container logs for ", id, ": ", readable.message()));
    }
    http::Response response{.headers = {{"Content-Type", "text/plain"}}};
    KEELSON_ASSIGN_OR_RETURN(
        response.stream,
        streams->Open([&held = *runtime, id, wanted](const Context& own, http::Duplex& caller) {
          return SendLog(own, held, id, wanted, caller);
        }));
    return response;
  }

  absl::StatusOr<http::Response> OpenProcess(const http::Request& request,
                                             const http::Target& target, const FoundPod& pod,
                                             const ApiPath& path) const {
    const bool attaches = path.what == "attach";
    KEELSON_ASSIGN_OR_RETURN(auto wanted, ProcessRequest::Parse(target, attaches));
    if (attaches) wanted.terminal = pod.HasTerminal(path.container);
    KEELSON_ASSIGN_OR_RETURN(const std::string id, pod.RunningId(path.container));
    KEELSON_ASSIGN_OR_RETURN(const auto protocol,
                             StreamProtocol::Choose(request, StreamProtocol::Use::kProcess));
    KEELSON_ASSIGN_OR_RETURN(
        auto tunnel, streams->Open([&held = *runtime, id, wanted, protocol](const Context& own,
                                                                            http::Duplex& caller) {
          return ServeProcess(own, held, id, wanted, protocol, caller);
        }));
    return protocol.Agree(request, std::move(tunnel));
  }

  absl::StatusOr<http::Response> OpenPorts(const http::Request& request, const http::Target& target,
                                           const FoundPod& pod) const {
    KEELSON_ASSIGN_OR_RETURN(const std::string id, pod.SandboxId());
    KEELSON_ASSIGN_OR_RETURN(const auto protocol,
                             StreamProtocol::Choose(request, StreamProtocol::Use::kPorts));
    KEELSON_ASSIGN_OR_RETURN(const auto ports, RequestedPorts(target, protocol));
    KEELSON_ASSIGN_OR_RETURN(
        auto tunnel, streams->Open([&held = *runtime, id, ports, protocol](const Context& own,
                                                                           http::Duplex& caller) {
          return ServePorts(own, held, id, ports, protocol, caller);
        }));
    return protocol.Agree(request, std::move(tunnel));
  }

  const Client client;
  const std::string name;
  const std::shared_ptr<ContainerRuntime> runtime;
  const std::shared_ptr<OpenStreams> streams = std::make_shared<OpenStreams>();
};

NodeApi::NodeApi(Client client, std::string node_name, std::shared_ptr<ContainerRuntime> runtime)
    : state_(new State{std::move(client), std::move(node_name), std::move(runtime)}) {}

NodeApi::~NodeApi() { Stop(); }

http::Response NodeApi::Handle(const Context& ctx, http::Request request) {
  absl::StatusOr<http::Response> response =
      state_->Serve(ctx.WithTimeout(kApiRequestTimeout), request);
  if (response.ok()) return *std::move(response);
  return PlainResponse(ToApiStatus(response.status()).code(),
                       std::string(response.status().message()));
}

void NodeApi::Stop() { state_->streams->Stop(); }

}  // namespace keelson::node
