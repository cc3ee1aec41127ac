// SPDX-License-Identifier: Apache-2.0
#include "keelson/server/server.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/escaping.h"
#include "base/files.h"
#include "keelson/base/metrics.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/yaml.h"
#include "keelson/storage/memory.h"
#include "server/credentials.h"
#include "server/tasks.h"
#include "server/versions.h"

namespace keelson {
namespace {

User Administrator() { return {.name = "admin", .groups = {std::string(kMastersGroup)}}; }

// Accepts the admin token, which exists only once the server listens.
class AdminAuthenticator final : public Authenticator {
 public:
  void SetToken(const std::string& token) {
    auto bearer = MakeBearerTokenAuthenticator({{token, Administrator()}});
    const std::lock_guard lock(mutex_);
    bearer_ = std::move(bearer);
  }

  absl::StatusOr<std::optional<User>> Authenticate(const Context& ctx,
                                                   const http::Request& request) override {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<Authenticator> bearer = bearer_;
    lock.unlock();
    return bearer->Authenticate(ctx, request);
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<Authenticator> bearer_ = MakeBearerTokenAuthenticator({});
};

// Vouches for its caller, as a TLS transport does for the holder of a client certificate.
class VouchingTransport final : public http::Transport {
 public:
  VouchingTransport(std::shared_ptr<http::Handler> handler, const User& user)
      : next_(http::MakeInProcessTransport(std::move(handler))), caller_{user.name, user.groups} {}

  absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                    http::Request request) override {
    request.peer_certificate = caller_;
    return next_->Send(ctx, std::move(request));
  }

 private:
  std::shared_ptr<http::Transport> next_;
  http::PeerCertificate caller_;
};

absl::StatusOr<Scheme> ExtendScheme(const Scheme& base,
                                    const std::vector<ResourceDefinition>& resources) {
  if (resources.empty()) return base;
  Scheme::Builder builder(base);
  for (const ResourceDefinition& resource : resources) {
    builder.Add(resource.kind);
    if (resource.defaults) builder.AddDefaults(resource.kind.gvk, resource.defaults);
    for (const VersionDefinition& version : resource.versions) {
      KEELSON_RETURN_IF_ERROR(AddVersion(version, resource.kind, builder));
    }
  }
  return builder.Build();
}

absl::StatusOr<http::Credentials> IssueOwnCertificate(const http::Credentials& authority,
                                                      const ServeOptions& options) {
  KEELSON_ASSIGN_OR_RETURN(const http::HostPort address, http::HostPort::Parse(options.address));
  std::vector<std::string> hosts = {"localhost", "127.0.0.1", "::1"};
  if (!address.host.empty() && std::ranges::find(hosts, address.host) == hosts.end()) {
    hosts.push_back(address.host);
  }
  hosts.insert(hosts.end(), options.hosts.begin(), options.hosts.end());
  return http::IssueServerCertificate(authority, hosts);
}

}  // namespace

std::string ServerEndpoint::Kubeconfig() const {
  const auto named = [](const char* key, Value::Map value) {
    return Value::Array{Value::Map{{"name", "keelson"}, {key, std::move(value)}}};
  };
  return ToYaml(Value::Map{
      {"apiVersion", "v1"},
      {"kind", "Config"},
      {"current-context", "keelson"},
      {"clusters", named("cluster", {{"server", url},
                                     {"certificate-authority-data",
                                      absl::Base64Escape(certificate_authority)}})},
      {"users", named("user", {{"token", admin_token}})},
      {"contexts", named("context", {{"cluster", "keelson"}, {"user", "keelson"}})},
  });
}

// In order of dependence: the port and the tasks stop before what they use.
struct Server::State {
  Registry registry;
  Logger logger;
  std::shared_ptr<AdminAuthenticator> admin = std::make_shared<AdminAuthenticator>();
  std::shared_ptr<Readiness> readiness = std::make_shared<Readiness>();
  std::shared_ptr<ApiServer> api;
  std::shared_ptr<http::Handler> front;  // `api`, behind any middleware.
  std::jthread tasks;
  std::mutex mutex;  // Guards `listener`.
  std::optional<http::Listener> listener;

  absl::Status Assemble(ServerOptions options);
  absl::StatusOr<ServerEndpoint> OpenPort(const ServeOptions& options);
  absl::Status Announce(const Context& ctx, const ServerEndpoint& endpoint,
                        const ServeOptions& options) const;
  void ClosePort() {
    const std::lock_guard lock(mutex);
    listener.reset();
  }
};

absl::Status Server::State::Assemble(ServerOptions options) {
  Assembly assembly{.registry = registry, .api = std::move(options.api)};
  assembly.api.authenticators.insert(assembly.api.authenticators.begin(),
                                     {MakeClientCertificateAuthenticator(), admin});
  const auto reach_storage = [storage = options.storage](const Context& ctx) {
    return storage->CurrentRevision(ctx).status();
  };
  assembly.startup.push_back(
      {"storage", [=](const Context& ctx, const auto&) { return reach_storage(ctx); }});
  assembly.api.readiness_checks.push_back(
      {"storage",
       [=](const Context& ctx) { return reach_storage(ctx.WithTimeout(absl::Seconds(2))); }});
  assembly.api.readiness_checks.push_back(
      {"startup", [state = readiness](const Context&) { return state->Get(); }});

  for (ResourceDefinition& definition : options.resources) {
    KEELSON_ASSIGN_OR_RETURN(StoredResource stored,
                             MakeStoredResource(registry, std::move(definition)));
    std::ranges::move(stored.routes, std::back_inserter(assembly.routes));
  }
  std::ranges::move(options.routes, std::back_inserter(assembly.routes));
  for (const Extension& extend : options.extensions) KEELSON_RETURN_IF_ERROR(extend(assembly));

  KEELSON_ASSIGN_OR_RETURN(api, ApiServer::Create(std::move(assembly.api)));
  KEELSON_RETURN_IF_ERROR(api->AddRoutes(std::move(assembly.routes)));
  front = options.middleware ? options.middleware(api) : api;
  if (front == nullptr) return absl::InvalidArgumentError("the middleware gave no handler");
  tasks = StartTasks(std::move(assembly.startup), std::move(assembly.background), api, readiness,
                     logger);
  return absl::OkStatus();
}

absl::StatusOr<ServerEndpoint> Server::State::OpenPort(const ServeOptions& options) {
  const std::lock_guard lock(mutex);
  if (listener) return absl::FailedPreconditionError("the server listens on a port already");
  KEELSON_ASSIGN_OR_RETURN(const ServerCredentials credentials,
                           LoadOrMakeCredentials(options.credentials_directory));
  KEELSON_ASSIGN_OR_RETURN(http::Credentials own,
                           IssueOwnCertificate(credentials.authority, options));
  admin->SetToken(credentials.admin_token);
  KEELSON_ASSIGN_OR_RETURN(
      listener,
      http::Listener::Create(front, {.address = options.address,
                                     .credentials = std::move(own),
                                     .client_authorities = credentials.authority.certificate +
                                                           options.client_authorities,
                                     .limits = options.limits,
                                     .logger = logger}));
  return ServerEndpoint{listener->url(), credentials.authority.certificate,
                        credentials.admin_token};
}

absl::Status Server::State::Announce(const Context& ctx, const ServerEndpoint& endpoint,
                                     const ServeOptions& options) const {
  KEELSON_RETURN_IF_ERROR(readiness->Wait(ctx));
  if (!options.kubeconfig.empty()) {
    KEELSON_RETURN_IF_ERROR(WriteFile(options.kubeconfig, endpoint.Kubeconfig(), 0600));
  }
  if (options.on_ready) options.on_ready(endpoint);
  return absl::OkStatus();
}

absl::StatusOr<Server> Server::Create(ServerOptions options) {
  ApiServerOptions& api = options.api;
  if (api.clock == nullptr) return absl::InvalidArgumentError("a server needs a clock");
  if (options.storage == nullptr) options.storage = MakeMemoryStorage({.clock = api.clock});
  if (api.metrics == nullptr) api.metrics = std::make_shared<MetricRegistry>();
  KEELSON_ASSIGN_OR_RETURN(api.scheme, ExtendScheme(api.scheme, options.resources));
  KEELSON_ASSIGN_OR_RETURN(Registry registry, Registry::Create({.storage = options.storage,
                                                                .scheme = api.scheme,
                                                                .clock = api.clock,
                                                                .logger = api.logger,
                                                                .metrics = api.metrics,
                                                                .key_prefix = options.key_prefix}));
  std::unique_ptr<State> state(new State{.registry = std::move(registry), .logger = api.logger});
  KEELSON_RETURN_IF_ERROR(state->Assemble(std::move(options)));
  return Server(std::move(state));
}

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}
Server::Server(Server&& other) noexcept = default;
Server& Server::operator=(Server&& other) noexcept = default;
Server::~Server() = default;

absl::Status Server::WaitUntilReady(const Context& ctx) const {
  return state_->readiness->Wait(ctx);
}

std::shared_ptr<http::Transport> Server::Connect() const { return Connect(Administrator()); }

std::shared_ptr<http::Transport> Server::Connect(const User& user) const {
  return ConnectAs(state_->front, user);
}

const std::shared_ptr<ApiServer>& Server::api() const { return state_->api; }

absl::StatusOr<ServerEndpoint> Server::Listen(const Context& ctx, const ServeOptions& options) {
  KEELSON_ASSIGN_OR_RETURN(ServerEndpoint endpoint, state_->OpenPort(options));
  if (absl::Status status = state_->Announce(ctx, endpoint, options); !status.ok()) {
    state_->ClosePort();
    return status;
  }
  return endpoint;
}

absl::Status Server::Serve(const Context& ctx, const ServeOptions& options) {
  if (const auto endpoint = Listen(ctx, options); !endpoint.ok()) {
    return ctx.done() ? absl::OkStatus() : endpoint.status();
  }
  ctx.Sleep(absl::InfiniteDuration()).IgnoreError();
  state_->ClosePort();
  return absl::OkStatus();
}

std::shared_ptr<http::Transport> ConnectAs(std::shared_ptr<http::Handler> api, const User& user) {
  return std::make_shared<VouchingTransport>(std::move(api), user);
}

}  // namespace keelson
