// SPDX-License-Identifier: Apache-2.0
#include "keelson/server/server.h"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <utility>

#include "base/strings.h"
#include "keelson/base/metrics.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/thread.h"
#include "keelson/storage/memory.h"
#include "server/callers.h"
#include "server/declared.h"
#include "server/kubeconfig.h"
#include "server/port.h"
#include "server/tasks.h"

namespace keelson {
namespace {

// How long a stop waits for another program's read of the storage, such as a backup.
constexpr absl::Duration kCheckpointPatience = absl::Seconds(5);

}  // namespace

// In order of dependence: the port and the tasks stop before what they use.
struct Server::State {
  Registry registry;
  Logger logger;
  bool borrows_storage = false;
  std::shared_ptr<Readiness> readiness = std::make_shared<Readiness>();
  std::shared_ptr<ApiServer> api;
  std::shared_ptr<http::Handler> front;  // `api`, behind any middleware.
  decltype(Assembly::on_listening) on_listening;
  Thread tasks;
  Port port;
  std::mutex mutex;  // Guards `tasks` and the rest.
  bool stopped = false;
  bool told_of_failure = false;  // The last checkpoint failed, and a caller knows.

  ~State();
  absl::Status Stop();
  absl::Status Checkpoint();

  absl::Status Assemble(ServerOptions options);
  absl::Status Announce(const Context& ctx, const ServerEndpoint& endpoint,
                        const ServeOptions& options) const;
};

Server::State::~State() {
  if (api == nullptr || stopped) return;
  const bool known = told_of_failure;
  port.Close();
  if (const absl::Status status = Stop(); !status.ok() && !known) {
    (logger.Enabled(LogLevel::kError) ? logger : Logger::ToStderr())
        .Log(LogLevel::kError, "the server did not stop cleanly",
             {{"error", ToStd(status.message())}});
  }
}

absl::Status Server::State::Stop() {
  port.Retire();
  port.Drain();
  std::unique_lock lock(mutex);
  stopped = true;
  tasks = {};
  lock.unlock();
  if (borrows_storage) api->Close();
  return Checkpoint();
}

absl::Status Server::State::Checkpoint() {
  const std::lock_guard lock(mutex);
  const absl::Duration patience = told_of_failure ? absl::ZeroDuration() : kCheckpointPatience;
  absl::Status status = registry.options().storage->Checkpoint(Context().WithTimeout(patience));
  told_of_failure = !status.ok();
  return status;
}

absl::Status Server::State::Assemble(ServerOptions options) {
  Assembly assembly{.registry = registry, .api = std::move(options.api)};
  const std::shared_ptr<Storage>& storage = options.storage;
  assembly.startup.push_back({"storage", [storage](const Context& ctx, const auto&) {
                                return storage->CurrentRevision(ctx).status();
                              }});
  assembly.api.readiness_checks.push_back({"storage", [storage](const Context& ctx) {
                                             return storage->CheckHealth(
                                                 ctx.WithTimeout(absl::Seconds(2)));
                                           }});
  assembly.api.readiness_checks.push_back(
      {"startup", [state = readiness](const Context&) { return state->Get(); }});

  for (ResourceDefinition& definition : options.resources) {
    KEELSON_RETURN_IF_ERROR(assembly.Add(std::move(definition)));
  }
  std::ranges::move(options.routes, std::back_inserter(assembly.routes));
  for (const Extension& extend : options.extensions) KEELSON_RETURN_IF_ERROR(extend(assembly));
  while (!assembly.finishing.empty()) {
    for (const Extension& finish : std::exchange(assembly.finishing, {})) {
      KEELSON_RETURN_IF_ERROR(finish(assembly));
    }
  }

  port.Join(assembly.api);
  if (assembly.api.authorizer == nullptr) assembly.api.authorizer = DefaultAuthorizer();
  for (const auto& notify : assembly.on_assembled) notify(assembly.api);
  on_listening = std::move(assembly.on_listening);

  KEELSON_ASSIGN_OR_RETURN(api, ApiServer::Create(std::move(assembly.api)));
  KEELSON_RETURN_IF_ERROR(api->AddRoutes(std::move(assembly.routes)));
  for (const auto& [path, handler] : assembly.mounts) {
    KEELSON_RETURN_IF_ERROR(api->Mount(path, handler));
  }
  front = options.middleware ? options.middleware(api) : api;
  if (front == nullptr) return absl::InvalidArgumentError("the middleware gave no handler");
  tasks = StartTasks(std::move(assembly.startup), std::move(assembly.background), api, readiness,
                     logger);
  return absl::OkStatus();
}

absl::Status Server::State::Announce(const Context& ctx, const ServerEndpoint& endpoint,
                                     const ServeOptions& options) const {
  KEELSON_RETURN_IF_ERROR(readiness->Wait(ctx));
  if (!options.kubeconfig.empty()) {
    KEELSON_RETURN_IF_ERROR(WriteKubeconfig(options.kubeconfig, endpoint));
  }
  if (options.on_ready) options.on_ready(endpoint);
  return absl::OkStatus();
}

absl::StatusOr<Server> Server::Create(ServerOptions options) {
  ApiServerOptions& api = options.api;
  if (api.clock == nullptr) return absl::InvalidArgumentError("a server needs a clock");
  const bool borrows_storage = options.storage != nullptr;
  if (!borrows_storage) options.storage = MakeMemoryStorage({.clock = api.clock});
  if (api.metrics == nullptr) api.metrics = std::make_shared<MetricRegistry>();
  KEELSON_ASSIGN_OR_RETURN(api.scheme, SchemeWith(api.scheme, options.resources));
  KEELSON_ASSIGN_OR_RETURN(
      Registry registry,
      Registry::Create({.storage = options.storage,
                        .scheme = api.scheme,
                        .clock = api.clock,
                        .logger = api.logger,
                        .metrics = api.metrics,
                        .key_prefix = options.key_prefix,
                        .max_object_bytes =
                            std::max(api.limits.max_body_bytes, ApiServerLimits().max_body_bytes),
                        .encryption = options.encryption}));
  std::unique_ptr<State> state(new State{
      .registry = std::move(registry), .logger = api.logger, .borrows_storage = borrows_storage});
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
  KEELSON_ASSIGN_OR_RETURN(ServerEndpoint endpoint, state_->port.Open(state_->front, options));
  for (const auto& notify : state_->on_listening) notify(endpoint.certificate_authority);
  if (absl::Status status = state_->Announce(ctx, endpoint, options); !status.ok()) {
    state_->port.Close();
    return status;
  }
  return endpoint;
}

absl::Status Server::Serve(const Context& ctx, const ServeOptions& options) {
  if (const auto endpoint = Listen(ctx, options); !endpoint.ok()) {
    return ctx.done() ? state_->Checkpoint() : endpoint.status();
  }
  ctx.Sleep(absl::InfiniteDuration()).IgnoreError();
  state_->port.Drain();
  return state_->Checkpoint();
}

absl::Status Server::Stop() { return state_->Stop(); }

}  // namespace keelson
