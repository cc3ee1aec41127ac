// SPDX-License-Identifier: Apache-2.0
#include "node_cri/probes.h"

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>

#include "absl/strings/match.h"
#include "base/strings.h"
#include "base/system/descriptor.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/version.h"
#include "keelson/http/base_url.h"
#include "keelson/http/escape.h"
#include "keelson/http/socket_transport.h"
#include "keelson/rpc/channel.h"
#include "node_cri/messages.pb.h"

namespace keelson::node {
namespace {

constexpr std::size_t kMaxProbeBody = 10 << 10;
constexpr int kMaxProbeRequests = 10;

// What an HTTP probe asks for.
struct ProbedUrl {
  std::string origin() const { return Cat(tls ? "https://" : "http://", address.ToString()); }

  bool tls = false;
  http::HostPort address;
  std::string target;
};

struct ProbeReply {
  int status = 0;
  std::string location;
};

std::string ProbeTarget(std::string_view path) {
  std::string target = path.starts_with('/') ? "" : "/";
  http::AppendEscaped(target, path.substr(0, path.find('#')), "/?%:@!$&'()*+,;=[]");
  return target;
}

http::Headers ProbeHeaders(const Probe& probe) {
  http::Headers headers;
  for (const auto& [name, value] : probe.headers) headers.Add(name, value);
  const std::string_view version = kKubernetesVersion.substr(1, kKubernetesVersion.rfind('.') - 1);
  for (const auto& [name, usual] : {http::Headers::Field("User-Agent", Cat("kube-probe/", version)),
                                    http::Headers::Field("Accept", "*/*")}) {
    if (!headers.Has(name)) headers.Set(name, usual);
    if (headers.Get(name).empty()) headers.Remove(name);
  }
  if (!headers.Has("Connection")) headers.Set("Connection", "close");
  return headers;
}

absl::StatusOr<ProbeReply> GetForProbe(const Context& ctx, const ProbedUrl& url,
                                       const http::Headers& headers) {
  KEELSON_ASSIGN_OR_RETURN(
      const auto transport,
      http::MakeSocketTransport(
          {.url = url.origin(), .tls = {.insecure_skip_verify = url.tls}, .http2 = false}));
  KEELSON_ASSIGN_OR_RETURN(const auto reply,
                           transport->Send(ctx, {.target = url.target, .headers = headers}));
  for (std::string body; body.size() < kMaxProbeBody;) {
    KEELSON_ASSIGN_OR_RETURN(const bool more, reply->Read(ctx, body));
    if (!more) break;
  }
  return ProbeReply{reply->status(), std::string(reply->headers().Get("Location"))};
}

bool RedirectsProbe(const ProbeReply& reply) {
  const int status = reply.status;
  return !reply.location.empty() &&
         ((status >= 301 && status <= 303) || status == 307 || status == 308);
}

absl::StatusOr<ProbedUrl> RedirectedUrl(ProbedUrl url, std::string location) {
  if (location.starts_with("//")) location.insert(0, url.tls ? "https:" : "http:");
  const std::size_t scheme = location.find("://");
  if (scheme != std::string::npos && scheme < location.find_first_of("/?#")) {
    const std::size_t end = std::min(location.find_first_of("/?#", scheme + 3), location.size());
    KEELSON_ASSIGN_OR_RETURN(const http::BaseUrl base,
                             http::BaseUrl::Parse(location.substr(0, end), "the redirect's URL"));
    return ProbedUrl{base.tls, base.address, ProbeTarget(location.substr(end))};
  }
  std::string path = url.target.substr(0, url.target.find('?'));
  if (!location.starts_with('?')) path.resize(location.starts_with('/') ? 0 : path.rfind('/') + 1);
  url.target = ProbeTarget(path + location);
  return url;
}

absl::Status ProbeByHttp(const Context& ctx, const Probe& probe) {
  const http::Headers headers = ProbeHeaders(probe);
  ProbedUrl url{
      probe.method == Probe::Method::kHttps, {probe.host, probe.port}, ProbeTarget(probe.path)};
  for (int sent = 0; sent < kMaxProbeRequests; ++sent) {
    const absl::StatusOr<ProbeReply> reply = GetForProbe(ctx, url, headers);
    if (!reply.ok()) {
      return absl::UnavailableError(
          Cat("Get ", Quote(url.origin() + url.target), ": ", reply.status().message()));
    }
    if (reply->status < 200 || reply->status >= 400) {
      return absl::UnavailableError(Cat("HTTP probe failed with statuscode: ", reply->status));
    }
    if (!RedirectsProbe(*reply)) return absl::OkStatus();
    KEELSON_ASSIGN_OR_RETURN(url, RedirectedUrl(url, reply->location));
    // One to another host is not followed, and counts as a success.
    if (!absl::EqualsIgnoreCase(url.address.host, probe.host)) return absl::OkStatus();
  }
  return absl::UnavailableError(Cat("stopped after ", kMaxProbeRequests, " redirects"));
}

absl::Status ConnectForProbe(const Context& ctx, const addrinfo& address) {
  const Descriptor socket(
      ::socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket.valid()) return SystemError(errno);
  if (::connect(socket.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) {
    return SystemError(errno);
  }
  KEELSON_RETURN_IF_ERROR(AwaitDescriptor(ctx, socket.get(), POLLOUT));
  int error = 0;
  socklen_t size = sizeof(error);
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size) != 0) error = errno;
  // A server that has accepted and then reset the connection was listening.
  return error == 0 || error == ECONNRESET || error == EPIPE ? absl::OkStatus()
                                                             : SystemError(error);
}

absl::Status ProbeByTcp(const Context& ctx, const Probe& probe) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error = ::getaddrinfo(probe.host.c_str(), Cat(probe.port).c_str(), &hints, &found);
  absl::Status status = absl::UnavailableError(::gai_strerror(error));
  for (const addrinfo* address = found; address != nullptr && !status.ok();
       address = address->ai_next) {
    status = ConnectForProbe(ctx, *address);
  }
  if (found != nullptr) ::freeaddrinfo(found);
  if (status.ok()) return status;
  return absl::UnavailableError(
      Cat("dial tcp ", http::HostPort{probe.host, probe.port}.ToString(), ": ", status.message()));
}

absl::Status ProbeByGrpc(const Context& ctx, const Probe& probe) {
  constexpr int kServing = 1;
  constexpr int kNotServing = 2;
  const std::string address = http::HostPort{probe.host, probe.port}.ToString();
  // These have the shapes of HealthCheckRequest and HealthCheckResponse.
  cri::Id request;
  cri::Number reply;
  request.set_id(probe.path);
  const absl::Status status = rpc::Channel({.target = Cat("dns:///", address)})
                                  .Call(ctx, "/grpc.health.v1.Health/Check", request, reply);
  if (absl::IsUnimplemented(status)) {
    return absl::UnavailableError(Cat(address, " does not serve grpc.health.v1.Health"));
  }
  if (!status.ok()) {
    return absl::UnavailableError(Cat("health rpc to ", address, " failed: ", status.message()));
  }
  if (reply.value() == kServing) return absl::OkStatus();
  return absl::UnavailableError(Cat("service unhealthy (responded with ",
                                    reply.value() == kNotServing ? "NOT_SERVING" : "UNKNOWN", ")"));
}

absl::Status TryOverNetwork(const Context& ctx, const Probe& probe) {
  if (probe.method == Probe::Method::kExec || probe.host.empty()) {
    return absl::InvalidArgumentError("the probe has no host to connect to");
  }
  if (probe.method == Probe::Method::kTcp) return ProbeByTcp(ctx, probe);
  return probe.method == Probe::Method::kGrpc ? ProbeByGrpc(ctx, probe) : ProbeByHttp(ctx, probe);
}

}  // namespace

ProbeResult ProbeOverNetwork(const Context& ctx, const Probe& probe) {
  const absl::Status status = TryOverNetwork(ctx.WithTimeout(probe.timeout), probe);
  return {status.ok(), std::string(status.message())};
}

}  // namespace keelson::node
