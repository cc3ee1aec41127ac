// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/manager.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "base/activity.h"
#include "base/guarded.h"
#include "base/simulated.h"
#include "base/status_code.h"
#include "base/strings.h"
#include "controller/crew.h"
#include "controller/monitoring.h"
#include "controller/reconcile.h"
#include "controller/shared_informers.h"
#include "keelson/base/thread.h"

namespace keelson {
namespace {

bool WaitForCaches(const Context& ctx, const std::vector<ObjectCache>& caches) {
  return std::all_of(caches.begin(), caches.end(),
                     [&](const ObjectCache& cache) { return cache.WaitForSync(ctx).ok(); });
}

}  // namespace

class Manager::State {
 public:
  State(Client client, ManagerOptions options)
      : client_(std::move(client)),
        options_(std::move(options)),
        informers_(client_, options_,
                   [this](std::string_view what, const absl::Status& error) { Fail(what, error); }),
        health_(client_.options().logger),
        readiness_(client_.options().logger) {
    readiness_.Add("running", [this](const Context&) { return CheckRunning(); });
    readiness_.Add("informer-sync", [this](const Context&) { return informers_.CheckSynced(); });
  }

  const Client& client() const { return client_; }
  controller::SharedInformers& informers() { return informers_; }
  controller::Probe& health() { return health_; }
  controller::Probe& readiness() { return readiness_; }

  void AddTask(std::string name, std::vector<ObjectCache> caches, Task task) {
    tasks_.Add([this, what = std::move(name), needed = std::move(caches),
                run = std::move(task)](const Context& ctx) {
      if (WaitForCaches(ctx, needed) && WaitForCaches(ctx, informers_.HandedOut())) {
        RunTask(ctx, what, run);
      }
    });
  }

  // Its task ends once the pool has it, so a controller keeps no thread of its own.
  void AddController(ObjectController description, const std::vector<ObjectCache>& caches) {
    std::call_once(has_controllers_, [this] {
      tasks_.Add([this](const Context& ctx) {
        Fail("the controllers", Guarded([&] { pool_.Run(ctx, *client_.options().clock); }));
      });
    });
    std::string name = description.name;
    AddTask(std::move(name), caches, [this, caches, kept = std::move(description)](const Context&) {
      controller::Reconcile(pool_, client_, kept, caches);
      return absl::OkStatus();
    });
  }

  void AddReplicaTask(std::string name, Task task) {
    replica_tasks_.Add([this, what = std::move(name), run = std::move(task)](const Context& ctx) {
      RunTask(ctx, what, run);
    });
  }

  void AddWebhook(const ObjectWebhook& webhook) {
    Fail(Cat("the webhook of ", webhook.kind.group_resource().ToString()), Guarded([&] {
           std::call_once(has_webhooks_, [this] { SetUpWebhooks(); });
           KEELSON_RETURN_IF_ERROR(webhooks_->Add(webhook));
           return options_.host_webhook ? options_.host_webhook(webhook, webhooks_)
                                        : absl::OkStatus();
         }));
  }

  absl::Status error() {
    const std::lock_guard lock(mutex_);
    return error_;
  }

  absl::StatusOr<std::uint16_t> MonitoringPort(const Context& ctx) {
    if (options_.monitoring_address.empty()) {
      return absl::FailedPreconditionError("ManagerOptions::monitoring_address is not set");
    }
    std::unique_lock lock(mutex_);
    KEELSON_RETURN_IF_ERROR(
        ctx.Wait(lock, changed_, [this] { return port_ != 0 || phase_ == Phase::kEnded; }));
    if (phase_ != Phase::kEnded) return port_;
    return error_.ok() ? absl::FailedPreconditionError("the Manager has stopped") : error_;
  }

  absl::Status Run(const Context& ctx) {
    {
      const std::lock_guard lock(mutex_);
      if (phase_ != Phase::kNew) {
        return absl::FailedPreconditionError("a Manager can be run only once");
      }
      phase_ = Phase::kRunning;
    }
    const Activity::Scope scope(*client_.options().clock);
    return RunToEnd(ctx);
  }

  void Start() {
    const std::lock_guard lock(mutex_);
    if (phase_ != Phase::kNew) return;
    const Activity::Scope scope(*client_.options().clock);
    background_ = Thread([this](const Context& ctx) { RunToEnd(ctx).IgnoreError(); });
    phase_ = Phase::kRunning;
  }

  absl::Status Stop() {
    stop_.request_stop();
    std::unique_lock lock(mutex_);
    Context().Wait(lock, changed_, [this] { return phase_ != Phase::kRunning; }).IgnoreError();
    return error_;
  }

 private:
  enum class Phase { kNew, kRunning, kEnded };

  absl::Status RunToEnd(const Context& ctx) {
    Fail("the manager", Guarded([&] { return RunAll(ctx.WithStop(stop_.get_token())); }));
    informers_.Close();
    const std::lock_guard lock(mutex_);
    phase_ = Phase::kEnded;
    changed_.notify_all();
    return error_;
  }

  // What is started first here is stopped last.
  absl::Status RunAll(const Context& ctx) {
    const std::stop_callback on_stop(ctx.stop_token(), [this] { informers_.ExpectEnd(); });
    KEELSON_ASSIGN_OR_RETURN(const std::optional<http::Listener> endpoints, Listen());
    const Thread serving([this](const Context& own) {
      Fail("the tasks", Guarded([&] { replica_tasks_.Run(own); }));
    });
    const Thread informing([this](const Context& own) {
      Fail("the informers", Guarded([&] { informers_.Run(own); }));
    });
    {
      const std::lock_guard lock(mutex_);
      run_ = ctx;
      if (endpoints) port_ = endpoints->address().port;
      changed_.notify_all();
    }
    Fail("the manager", Guarded([&] { return RunTasks(ctx); }));
    stop_.request_stop();
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<http::Listener>> Listen() const {
    if (options_.monitoring_address.empty()) return std::nullopt;
    absl::StatusOr<http::Listener> listener = controller::ServeMonitoring(
        options_.monitoring_address, client_.options(), health_, readiness_);
    if (!listener.ok()) {
      return Explained(Cat("monitoring_address ", Quote(options_.monitoring_address)),
                       listener.status());
    }
    client_.options().logger.Log(LogLevel::kInfo, "serving /healthz, /readyz and /metrics",
                                 {{"address", listener->address().ToString()}});
    return std::optional(*std::move(listener));
  }

  void SetUpWebhooks() {
    const Logger& logger = client_.options().logger;
    webhooks_ = std::make_shared<WebhookHandler>(logger);
    if (options_.host_webhook) return;
    readiness_.Add("webhooks", [this](const Context&) {
      return serving_webhooks_ ? absl::OkStatus() : absl::UnavailableError("the port is not open");
    });
    AddReplicaTask("the webhooks", [this, &logger](const Context& ctx) {
      const auto listening = [this](const http::HostPort&) { serving_webhooks_ = true; };
      return ServeWebhooks(ctx, webhooks_, options_.webhooks, logger, listening);
    });
  }

  absl::Status RunTasks(const Context& ctx) {
    KEELSON_RETURN_IF_ERROR(informers_.CheckKeys(ctx));
    const auto run = [this](const Context& term) {
      const absl::Cleanup end_of_term = [this] { pool_.Clear(); };
      tasks_.Run(term);
      return absl::OkStatus();
    };
    if (!options_.leader_election) return run(ctx);
    // One identity for all terms, or it would have to wait out its own lease.
    LeaderElectionOptions election = *options_.leader_election;
    if (election.identity.empty()) election.identity = NewCandidateIdentity();
    while (true) {
      absl::Status ended = RunAsLeader(ctx, client_, election, run);
      if (absl::IsInvalidArgument(ended)) return ended;
      if (ctx.done()) return absl::OkStatus();
      if (!absl::IsAborted(ended)) return ended;
    }
  }

  void RunTask(const Context& ctx, const std::string& name, const Task& task) {
    const Context own = ctx.WithLogger(client_.options().logger.With({{"task", name}}));
    if (simulated_world != nullptr) simulated_world->BeginTask(name);
    const absl::Status result = Guarded([&] { return task(own); });
    if (!ctx.done()) Fail(name, result);
  }

  absl::Status CheckRunning() {
    const std::lock_guard lock(mutex_);
    if (phase_ == Phase::kEnded) return absl::UnavailableError("the Manager has stopped");
    if (!run_) return absl::UnavailableError("the Manager has not started");
    return run_->done() ? absl::UnavailableError("the Manager is stopping") : absl::OkStatus();
  }

  // Stops everything, unless `error` is OK. The first error is the one that Run returns.
  void Fail(std::string_view what, const absl::Status& error) {
    if (error.ok()) return;
    const absl::Status named = Explained(what, error);
    client_.options().logger.Log(LogLevel::kError, "the manager stops",
                                 {{"error", ToStd(named.message())}});
    {
      const std::lock_guard lock(mutex_);
      error_.Update(named);
    }
    stop_.request_stop();
  }

  const Client client_;
  const ManagerOptions options_;
  controller::SharedInformers informers_;
  controller::Crew tasks_;
  controller::Crew replica_tasks_;
  controller::WorkerPool pool_;
  std::once_flag has_controllers_;
  controller::Probe health_;
  controller::Probe readiness_;
  std::once_flag has_webhooks_;
  std::shared_ptr<WebhookHandler> webhooks_;
  std::atomic<bool> serving_webhooks_ = false;
  std::stop_source stop_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Context> run_;  // Once all has been started.
  std::uint16_t port_ = 0;
  Phase phase_ = Phase::kNew;
  absl::Status error_;
  Thread background_;
};

Manager::Manager(Client client, ManagerOptions options)
    : state_(std::make_unique<State>(std::move(client), std::move(options))) {}

Manager::Manager(Manager&& other) noexcept = default;

Manager& Manager::operator=(Manager&& other) noexcept {
  if (this == &other) return *this;
  if (state_ != nullptr) Stop().IgnoreError();
  state_ = std::move(other.state_);
  return *this;
}

// Stops while `state_` is still whole, since a task may be using this Manager.
Manager::~Manager() {
  if (state_ != nullptr) Stop().IgnoreError();
}

const Client& Manager::client() const { return state_->client(); }

ObjectCache Manager::GetCache(const Kind& kind) { return ManagerCaches(*this).GetCache(kind); }

const Client& ManagerCaches::client() const { return state_->client(); }

ObjectCache ManagerCaches::GetCache(const Kind& kind) const {
  return state_->informers().CacheOf(kind, /*handed_out=*/true);
}

void Manager::Add(ObjectController controller) {
  std::vector<ObjectCache> caches{
      state_->informers().CacheOf(controller.kind, /*handed_out=*/false)};
  for (const ObjectController::Trigger& trigger : controller.triggers) {
    caches.push_back(state_->informers().CacheOf(trigger.kind, /*handed_out=*/false));
  }
  state_->AddController(std::move(controller), caches);
}

void Manager::Add(const ObjectWebhook& webhook) { state_->AddWebhook(webhook); }

void Manager::Add(std::string name, Task task) {
  state_->AddTask(std::move(name), {}, std::move(task));
}

void Manager::AddOnEveryReplica(std::string name, Task task, Check ready) {
  if (ready) AddReadyCheck(name, std::move(ready));
  state_->AddReplicaTask(std::move(name), std::move(task));
}

void Manager::AddHealthCheck(std::string name, Check check) {
  state_->health().Add(std::move(name), std::move(check));
}

void Manager::AddReadyCheck(std::string name, Check check) {
  state_->readiness().Add(std::move(name), std::move(check));
}

absl::Status Manager::CheckHealthy(const Context& ctx) const { return state_->health().Check(ctx); }

absl::Status Manager::CheckReady(const Context& ctx) const {
  return state_->readiness().Check(ctx);
}

absl::StatusOr<std::uint16_t> Manager::MonitoringPort(const Context& ctx) const {
  return state_->MonitoringPort(ctx);
}

absl::Status Manager::Run(const Context& ctx) { return state_->Run(ctx); }

void Manager::Start() { state_->Start(); }

absl::Status Manager::Stop() { return state_->Stop(); }

absl::Status Manager::error() const { return state_->error(); }

}  // namespace keelson
