// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/manager.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include "base/activity.h"
#include "base/guarded.h"
#include "base/status_code.h"
#include "base/strings.h"
#include "base/thread.h"
#include "controller/failures.h"
#include "controller/reconcile.h"
#include "keelson/api/scheme.h"
#include "keelson/client/discovery.h"

namespace keelson {
namespace controller {

// Jobs that start and stop together, each on a thread of its own.
class Crew {
 public:
  using Job = std::function<void(const Context&)>;

  void Add(Job job) {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    added_.notify_all();
  }

  // Runs every job, also those added meanwhile, until `ctx` ends; then waits for them.
  void Run(const Context& ctx) {
    std::vector<Thread> threads;  // Joined after the lock is released.
    std::unique_lock lock(mutex_);
    while (ctx.Wait(lock, added_, [&] { return threads.size() < jobs_.size(); }).ok() &&
           !ctx.done()) {
      threads.emplace_back(ctx, std::cref(jobs_[threads.size()]));
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Job> jobs_;  // Growing moves none of them.
};

}  // namespace controller
namespace {

bool WaitForCaches(const Context& ctx, const std::vector<ObjectCache>& caches) {
  return std::all_of(caches.begin(), caches.end(),
                     [&](const ObjectCache& cache) { return cache.WaitForSync(ctx).ok(); });
}

// Waits for a server that is away. OK if `ctx` ends first.
absl::Status CheckIsKind(const Context& ctx, const Client& client, const GroupKind& key) {
  const auto is_it = [&](const Kind& kind) { return kind.gvk.group_kind() == key; };
  if (std::ranges::any_of(BuiltinScheme().kinds(), is_it)) return absl::OkStatus();
  do {
    absl::Status found = Discovery(client).Find(ctx, {key.group, "", key.kind}).status();
    if (found.ok() || ctx.done()) break;
    if (IsNotFound(found)) {
      return absl::InvalidArgumentError(Cat("ManagerOptions::informers has a key for the kind ",
                                            Quote(key.kind), " in the group ", Quote(key.group),
                                            ", which nothing uses and the server does not have"));
    }
    if (!controller::IsOutage(found)) return found;
    client.options().logger.Log(LogLevel::kWarning, "cannot read the server's kinds",
                                {{"error", ToStd(found.message())}});
  } while (ctx.Sleep(absl::Seconds(1)).ok());
  return absl::OkStatus();
}

}  // namespace

class Manager::State {
 public:
  State(Client client, ManagerOptions options)
      : client_(std::move(client)), options_(std::move(options)) {}

  const Client& client() const { return client_; }

  // A cache that is `handed_out` may be read by any controller or task, so all of them wait for it.
  ObjectCache CacheOf(const Kind& kind, bool handed_out) {
    const InformerKey key{kind.gvr(),
                          kind.prototype == nullptr ? "" : kind.prototype->GetTypeName()};
    const auto configured = options_.informers.find(kind.gvk.group_kind());
    const auto fresh = std::make_shared<const ObjectInformer>(
        ObjectApi(client_, kind, kind.namespaced ? options_.namespace_ : ""),
        configured == options_.informers.end() ? InformerOptions() : configured->second);

    const std::lock_guard lock(mutex_);
    const auto [entry, added] =
        caches_.try_emplace(key, SharedCache{fresh->cache(), kind.gvk.group_kind()});
    entry->second.handed_out |= handed_out;
    if (added) {
      informers_.Add([this, fresh, resource = kind.group_resource()](const Context& ctx) {
        Fail(Cat("the informer of ", resource.ToString()), fresh->Run(ctx));
      });
    }
    return entry->second.cache;
  }

  void AddTask(std::string name, std::vector<ObjectCache> caches, Task task) {
    tasks_.Add([this, what = std::move(name), needed = std::move(caches),
                run = std::move(task)](const Context& ctx) {
      if (!WaitForCaches(ctx, needed) || !WaitForCaches(ctx, HandedOut())) return;
      const absl::Status result = Guarded([&] { return run(ctx); });
      if (!ctx.done()) Fail(what, result);
    });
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
    ended_.wait(lock, [this] { return phase_ != Phase::kRunning; });
    return error_;
  }

 private:
  enum class Phase { kNew, kRunning, kEnded };
  // A resource, and the type that its objects are decoded to.
  using InformerKey = std::pair<GroupVersionResource, std::string>;
  struct SharedCache {
    ObjectCache cache;
    GroupKind kind;
    bool handed_out = false;
  };

  absl::Status RunToEnd(const Context& ctx) {
    Fail("the manager", Guarded([&] {
           const Thread informing([this](const Context& own) {
             Fail("the informers", Guarded([&] { informers_.Run(own); }));
           });
           return RunTasks(ctx.WithStop(stop_.get_token()));
         }));
    const std::lock_guard lock(mutex_);
    phase_ = Phase::kEnded;
    ended_.notify_all();
    return error_;
  }

  absl::Status RunTasks(const Context& ctx) {
    // A mistyped key would leave a controller without its selector, at work on every object.
    for (const auto& [key, unused] : options_.informers) {
      if (!Uses(key)) KEELSON_RETURN_IF_ERROR(CheckIsKind(ctx, client_, key));
    }
    const auto run = [this](const Context& term) {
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

  bool Uses(const GroupKind& kind) {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(caches_,
                               [&](const auto& entry) { return entry.second.kind == kind; });
  }

  std::vector<ObjectCache> HandedOut() {
    std::vector<ObjectCache> caches;
    const std::lock_guard lock(mutex_);
    for (const auto& [key, shared] : caches_) {
      if (shared.handed_out) caches.push_back(shared.cache);
    }
    return caches;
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
  controller::Crew informers_;
  controller::Crew tasks_;
  std::stop_source stop_;

  std::mutex mutex_;
  std::condition_variable ended_;
  std::map<InformerKey, SharedCache> caches_;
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

ObjectCache Manager::GetCache(const Kind& kind) {
  return state_->CacheOf(kind, /*handed_out=*/true);
}

void Manager::Add(ObjectController controller) {
  std::vector<ObjectCache> caches{state_->CacheOf(controller.kind, /*handed_out=*/false)};
  for (const ObjectController::Trigger& trigger : controller.triggers) {
    caches.push_back(state_->CacheOf(trigger.kind, /*handed_out=*/false));
  }
  std::string name = controller.name;
  state_->AddTask(
      std::move(name), caches,
      [client = state_->client(), caches, description = std::move(controller)](const Context& ctx) {
        keelson::controller::Reconcile(ctx, client.options(), description, caches);
        return absl::OkStatus();
      });
}

void Manager::Add(std::string name, Task task) {
  state_->AddTask(std::move(name), {}, std::move(task));
}

absl::Status Manager::Run(const Context& ctx) { return state_->Run(ctx); }

void Manager::Start() { state_->Start(); }

absl::Status Manager::Stop() { return state_->Stop(); }

}  // namespace keelson
