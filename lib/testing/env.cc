// SPDX-License-Identifier: Apache-2.0
#include "keelson/testing/env.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>

#include "base/activity.h"
#include "base/status_code.h"
#include "base/strings.h"
#include "keelson/api/authentication/v1/types.pb.h"
#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/base/metrics.h"
#include "keelson/client/discovery.h"
#include "keelson/client/manifest.h"
#include "keelson/client/request.h"
#include "keelson/controllers/builtin.h"
#include "keelson/runtime/encoding.h"
#include "keelson/storage/memory.h"
#include "keelson/webhook/resolver.h"
#include "testing/env_host.h"
#include "testing/program_state.h"
#include "testing/recent_errors.h"
#include "testing/snapshot.h"
#include "testing/watched_handler.h"

namespace keelson::testing {
namespace {

void OrThrow(const absl::Status& status, std::string_view doing) {
  if (!status.ok()) throw std::runtime_error(Cat("Env could not ", doing, ": ", status.message()));
}

template <typename T>
T OrThrow(absl::StatusOr<T> result, std::string_view doing) {
  OrThrow(result.status(), doing);
  return *std::move(result);
}

User Admin() { return {.name = "admin", .uid = "1", .groups = {std::string(kMastersGroup)}}; }

// Follows one object until `done`, keeping its latest state in `seen`. False: the watch ended.
absl::StatusOr<bool> Follow(const Context& ctx, const ObjectApi& api, const std::string& name,
                            const std::function<bool(const Object*)>& done, Object& seen) {
  const std::string fields = FieldSelector({{.field = "metadata.name", .value = name}}).ToString();
  const auto is_done = [&] { return done(seen.empty() ? nullptr : &seen); };
  KEELSON_ASSIGN_OR_RETURN(ObjectList<Object> list, api.List(ctx, {.fields = fields}));
  seen = list.items.empty() ? Object() : std::move(list.items.front());
  if (is_done()) return true;
  KEELSON_ASSIGN_OR_RETURN(
      ObjectWatch watch,
      api.Watch(ctx, {.fields = fields, .resource_version = list.resource_version}));
  while (true) {
    KEELSON_ASSIGN_OR_RETURN(std::optional<WatchEvent<Object>> event, watch.Next(ctx));
    if (!event) return false;
    seen = event->type == EventType::kDeleted ? Object() : std::move(event->object);
    if (is_done()) return true;
  }
}

std::string DescribeLastSeen(Object seen) {
  if (seen.empty()) return "it does not exist";
  seen.mutable_metadata()->clear_managed_fields();
  return Cat("it was last seen as:\n", Encode(seen, Format::kYaml).value_or("?"));
}

std::string DescribeLastRequests(const std::vector<RecordedRequest>& requests) {
  constexpr std::size_t kShown = 10;
  std::string text = requests.empty() ? "" : "\nthe last requests:";
  for (const RecordedRequest& request :
       std::span(requests).last(std::min(requests.size(), kShown))) {
    Append(text, "\n  ", request.access.verb, " ", Quote(request.access.path), ": ",
           request.status);
  }
  return text;
}

class TokenBearer final : public http::Transport {
 public:
  TokenBearer(std::shared_ptr<http::Transport> next, std::string_view token)
      : next_(std::move(next)), header_(Cat("Bearer ", token)) {}

  absl::StatusOr<std::unique_ptr<http::Reply>> Send(const Context& ctx,
                                                    http::Request request) override {
    request.headers.Set("Authorization", header_);
    return next_->Send(ctx, std::move(request));
  }

 private:
  const std::shared_ptr<http::Transport> next_;
  const std::string header_;
};

// The services that were mapped to handlers. A handler may hold a client of the server that holds
// it, so that neither would ever be freed if it stayed mapped.
class MappedHandlers {
 public:
  MappedHandlers() = default;
  MappedHandlers(const MappedHandlers&) = delete;
  ~MappedHandlers() {
    for (const auto& [service, services] : mapped_) services->Unmap(service);
  }

  void Note(const ObjectKey& service, std::shared_ptr<webhook::LocalServices> services) {
    const std::lock_guard lock(mutex_);
    mapped_[service] = std::move(services);
  }

 private:
  std::mutex mutex_;
  std::map<ObjectKey, std::shared_ptr<webhook::LocalServices>> mapped_;
};

}  // namespace

// In order of dependence: the controllers stop before the server does.
struct Env::State {
  State(EnvOptions& options, EnvHost* given_host)
      : host(given_host),
        timeout(options.timeout),
        manual_clock(options.manual_clock && host == nullptr ? std::make_shared<ManualClock>()
                                                             : nullptr),
        watched(host == nullptr
                    ? std::make_shared<WatchedClock>(manual_clock ? manual_clock : SystemClock())
                    : nullptr),
        clock(watched != nullptr ? watched : SystemClock()),
        client_options{.clock = clock,
                       .logger = errors->Before(options.logger),
                       .metrics = std::make_shared<MetricRegistry>()},
        server(StartServer(options)),
        client(server.Connect(), client_options),
        own(ConnectAs(Front(server.api()), Admin()), client_options) {}

  // Whatever writes may need a program's webhooks, so all stop before any of those is closed.
  ~State() {
    for (const std::unique_ptr<Program>& program : programs)
      program->manager().Stop().IgnoreError();
    const Server going = std::move(server);  // Unlike Stop, its destruction logs a failure.
  }

  absl::Status CheckPrograms() {
    const std::lock_guard lock(mutex);
    for (const std::unique_ptr<Program>& program : programs) {
      KEELSON_RETURN_IF_ERROR(Explained("a Manager has stopped", program->state_->error()));
    }
    return absl::OkStatus();
  }

  std::shared_ptr<http::Handler> Front(std::shared_ptr<http::Handler> api) const {
    return host != nullptr ? host->Front(std::move(api))
                           : WatchedHandler(std::move(api), watched->activity());
  }

  Server StartServer(EnvOptions& options) {
    const Activity::Scope scope(*clock);
    ControlPlaneOptions plane{
        .server = {.resources = std::move(options.resources),
                   .api = {.clock = client_options.clock, .logger = options.logger}},
        .builtin = {.admission = {.disabled = std::move(options.disabled_admission_plugins)}},
        .controllers = options.controllers,
        .nodes = OrThrow(node::SimulatedNodes(options.nodes, client_options.clock), "start"),
        .enabled_controllers = std::move(options.enabled_controllers),
        .disabled_controllers = std::move(options.disabled_controllers)};
    if (options.customize) options.customize(plane);
    std::shared_ptr<webhook::ServiceResolver>& resolver = plane.builtin.service_resolver;
    if (resolver == nullptr) resolver = std::make_shared<webhook::LocalServices>();
    services = std::dynamic_pointer_cast<webhook::LocalServices>(resolver);
    for (const node::NodeOptions& node : plane.nodes) runtimes[node.name] = node.runtime;
    simulated = node::SimulatedPods(plane.nodes);
    if (!plane.server.storage) {
      plane.server.storage = MakeMemoryStorage({.clock = client_options.clock});
      controllers = OrThrow(ChosenControllers(ControllerOptionsOf(plane)), "start");
    }
    if (host != nullptr) plane.server.storage = host->Observe(std::move(plane.server.storage));
    storage = plane.server.storage;
    plane.server.middleware =
        [this, inner = std::move(plane.server.middleware)](std::shared_ptr<http::Handler> api) {
          traffic = std::make_shared<Traffic>(Front(inner ? inner(std::move(api)) : api), clock);
          return traffic;
        };
    return OrThrow(CreateControlPlane(std::move(plane)), "start");
  }

  ManualClock& Manual() const {
    if (manual_clock != nullptr) return *manual_clock;
    throw std::runtime_error("Env could not advance its clock: set EnvOptions::manual_clock");
  }

  webhook::LocalServices& Services() const {
    if (services != nullptr) return *services;
    throw std::runtime_error(
        "Env could not map a service: it was given a resolver of another sort");
  }

  EnvHost* const host;  // With one, there is neither a manual clock nor a watched one.
  const absl::Duration timeout;
  const std::shared_ptr<ManualClock> manual_clock;
  const std::shared_ptr<WatchedClock> watched;
  const std::shared_ptr<Clock> clock;
  const std::shared_ptr<RecentErrors> errors = std::make_shared<RecentErrors>();
  const ClientOptions client_options;
  std::shared_ptr<Storage> storage;
  std::shared_ptr<Traffic> traffic;
  std::shared_ptr<webhook::LocalServices> services;
  MappedHandlers handlers;
  std::map<std::string, std::shared_ptr<node::ContainerRuntime>> runtimes;
  node::SimulatedPods simulated;
  std::set<std::string> controllers;  // Those that are sure to run here.
  Server server;
  const Client client;
  const Client own;  // Passes by `traffic`.
  std::once_flag manager_started;
  Manager* manager = nullptr;
  std::atomic<int> started = 0;
  std::mutex mutex;
  std::vector<std::unique_ptr<Program>> programs;
};

Env::Env(EnvOptions options) : Env(std::move(options), nullptr) {}

Env::Env(EnvOptions options, EnvHost* host) : state_(std::make_unique<State>(options, host)) {
  OrThrow(state_->server.WaitUntilReady(context()), "start");
  // A node's Lease is the last thing that its registration writes.
  for (const auto& [name, unused] : state_->runtimes) {
    OrThrow(Await<coordination::v1::Lease>({"kube-node-lease", name}).status(), "start a node");
  }
  for (const char* home : {"default", "kube-node-lease", "kube-public", "kube-system"}) {
    if (state_->controllers.contains("serviceaccount")) {
      OrThrow(Await<core::v1::ServiceAccount>({home, "default"}).status(), "start");
    }
    if (state_->controllers.contains("root-ca-cert-publisher")) {
      OrThrow(Await<core::v1::ConfigMap>({home, "kube-root-ca.crt"}).status(), "start");
    }
  }
  for (const std::string& path : options.manifests) {
    OrThrow(ApplyManifestPath(context(), state_->own, path), Cat("apply ", Quote(path)));
  }
}

Env::Env(Env&& other) noexcept = default;
Env& Env::operator=(Env&& other) noexcept = default;
Env::~Env() = default;

const Client& Env::client() const { return state_->client; }

Client Env::ClientAs(const User& user) const {
  return Client(state_->server.Connect(user), state_->client_options);
}

Client Env::ClientWithToken(std::string_view token) const {
  return Client(std::make_shared<TokenBearer>(state_->server.Connect(User()), token),
                state_->client_options);
}

std::string Env::Token(const ObjectKey& account) const {
  using authentication::v1::TokenRequest;
  const std::string doing = Cat("get a token for ", Quote(account.ToString()));
  RequestBuilder request(state_->own, "POST");
  request.Namespace(account.namespace_).Resource("serviceaccounts").Name(account.name);
  const ApiReply reply = OrThrow(request.SubResource("token").Body("{}").Do(context()), doing);
  const Object issued = OrThrow(Decode(reply.body, Format::kJson, KindOf<TokenRequest>()), doing);
  return issued.As<TokenRequest>().status().token();
}

Context Env::context() const {
  return state_->host != nullptr ? state_->host->context() : Context().WithTimeout(state_->timeout);
}

Traffic& Env::traffic() const { return *state_->traffic; }

node::SimulatedRuntime& Env::runtime(const std::string& node_name) const {
  const auto found = state_->runtimes.find(node_name);
  auto* simulated = found == state_->runtimes.end()
                        ? nullptr
                        : dynamic_cast<node::SimulatedRuntime*>(found->second.get());
  if (simulated == nullptr) {
    throw std::runtime_error(
        Cat("Env has no simulated node ", Quote(node_name), ": see EnvOptions::nodes"));
  }
  return *simulated;
}

const node::SimulatedPods& Env::simulated() const { return state_->simulated; }

void Env::MapService(const ObjectKey& service, std::shared_ptr<http::Handler> handler) const {
  state_->Services().Map(service, std::move(handler));
  state_->handlers.Note(service, state_->services);
}

void Env::MapService(const ObjectKey& service, std::uint16_t port) const {
  state_->Services().Map(service, port);
}

void Env::Start(ObjectController controller) { manager().Add(std::move(controller)); }

Manager& Env::manager() {
  std::call_once(state_->manager_started,
                 [this] { state_->manager = &Start(Program::SetUp()).manager(); });
  return *state_->manager;
}

ProgramHost EnvHost::HostProgram(const Env& env, const User& user, std::string name,
                                 const Middleware& in_front) {
  const Env::State& state = *env.state_;
  return {ConnectAs(in_front ? in_front(state.traffic) : state.traffic,
                    user.name.empty() ? Admin() : user),
          state.own, state.services, std::move(name)};
}

Program& Env::Start(Program::SetUp set_up, ProgramOptions options) {
  ProgramHost host =
      EnvHost::HostProgram(*this, options.user, Cat("program-", ++state_->started), nullptr);
  std::unique_ptr<Program> program(new Program(
      std::make_unique<ProgramState>(std::move(host), std::move(set_up), std::move(options))));
  program->state_->Start();
  const std::lock_guard lock(state_->mutex);
  return *state_->programs.emplace_back(std::move(program));
}

Object Env::CreateObject(const Kind& kind, std::string_view yaml, YamlArguments arguments) const {
  const std::string doing = Cat("create a ", kind.gvk.kind);
  Object object = kind.New();
  OrThrow(internal::ReadYaml(yaml, arguments, *object.mutable_message()), doing);
  const bool placeless = kind.namespaced && object.metadata().namespace_().empty();
  return OrThrow(ObjectApi(state_->own, kind, placeless ? "default" : "").Create(context(), object),
                 doing);
}

void Env::Apply(std::string_view manifest) const {
  OrThrow(ApplyManifest(context(), state_->own, manifest), "apply a manifest");
}

absl::StatusOr<Object> Env::AwaitState(const Kind& kind, const ObjectKey& key,
                                       const std::function<bool(const Object*)>& done) const {
  const std::string what = Cat(kind.gvk.kind, " ", Quote(key.ToString()));
  if (kind.namespaced == key.namespace_.empty()) {
    return BadRequestError(Cat(what, kind.namespaced ? " needs a namespace" : " has no namespace"));
  }
  const Context::TimePoint start = Context::Now();
  const Context ctx = state_->host != nullptr ? state_->host->ContextOfAwait() : context();
  const ObjectApi api(state_->own, kind, key.namespace_);
  Object seen;
  while (!ctx.done()) {
    const absl::StatusOr<bool> found = Follow(ctx, api, key.name, done, seen);
    if (found.value_or(false)) return seen;
    if (!found.ok() && !IsExpired(found.status()) && !ctx.done()) return found.status();
  }
  const absl::Duration waited =
      state_->host != nullptr ? absl::FromChrono(Context::Now() - start) : state_->timeout;
  return absl::DeadlineExceededError(
      Cat("gave up on ", what, " after ", absl::FormatDuration(waited), "; ",
          DescribeLastSeen(std::move(seen)), state_->errors->Describe()));
}

absl::StatusOr<Unstructured> Env::Await(
    const GroupVersionKind& gvk, const ObjectKey& key,
    const std::function<bool(const Unstructured&)>& ready) const {
  KEELSON_ASSIGN_OR_RETURN(const Kind kind, Discovery(state_->own).Find(context(), gvk));
  KEELSON_ASSIGN_OR_RETURN(Object object, AwaitState(kind, key, [&](const Object* seen) {
                             return seen != nullptr && (!ready || ready(seen->As<Unstructured>()));
                           }));
  return std::move(object.As<Unstructured>());
}

absl::Status Env::AwaitGone(const GroupVersionKind& gvk, const ObjectKey& key) const {
  KEELSON_ASSIGN_OR_RETURN(const Kind kind, Discovery(state_->own).Find(context(), gvk));
  return AwaitState(kind, key, [](const Object* seen) { return seen == nullptr; }).status();
}

absl::Status Env::Settle() const {
  if (state_->host != nullptr) {
    KEELSON_RETURN_IF_ERROR(state_->host->Settle());
    return state_->CheckPrograms();
  }
  const bool settled = state_->watched->activity()->AwaitRest(context());
  KEELSON_RETURN_IF_ERROR(state_->CheckPrograms());
  if (settled) return absl::OkStatus();
  return absl::DeadlineExceededError(
      Cat("the Env did not settle in ", absl::FormatDuration(state_->timeout),
          DescribeLastRequests(traffic().Requests()), state_->errors->Describe()));
}

const std::shared_ptr<Clock>& Env::clock() const { return state_->client_options.clock; }

void Env::Advance(absl::Duration duration) const {
  if (state_->host != nullptr) return RunFor(duration).IgnoreError();
  ManualClock& time = state_->Manual();
  state_->watched->activity()->AwaitLull(Context().WithTimeout(absl::Seconds(1)));
  time.Advance(duration);
}

absl::Status Env::RunFor(absl::Duration duration) const {
  const absl::Time end = clock()->Now() + duration;
  if (end == absl::InfiniteFuture()) return absl::InvalidArgumentError("RunFor needs an end");
  if (state_->host != nullptr) return state_->host->RunFor(duration);
  ManualClock& time = state_->Manual();
  KEELSON_RETURN_IF_ERROR(Settle());
  while (time.Now() < end) {
    time.Advance(std::clamp(time.NextWake(), time.Now(), end) - time.Now());
    KEELSON_RETURN_IF_ERROR(Settle());
  }
  return absl::OkStatus();
}

Snapshot Env::TakeSnapshot() const {
  return std::make_shared<const StoredState>(
      OrThrow(CaptureState(context(), *state_->storage, *state_->server.api(), clock()->Now()),
              "take a snapshot"));
}

void Env::Restore(const Snapshot& snapshot) const {
  if (snapshot == nullptr) throw std::runtime_error("Env could not restore an empty Snapshot");
  const Activity::Scope scope(*state_->clock);
  OrThrow(RestoreState(context(), *snapshot, *state_->storage, *state_->server.api()),
          "restore a snapshot");
}

ServerEndpoint Env::Listen(const std::string& kubeconfig) {
  if (state_->host != nullptr) throw std::runtime_error("a simulation's Env can open no port");
  return OrThrow(state_->server.Listen(context(), {.kubeconfig = kubeconfig}), "open a port");
}

}  // namespace keelson::testing
