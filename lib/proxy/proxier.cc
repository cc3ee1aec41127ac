// SPDX-License-Identifier: Apache-2.0
#include "keelson/proxy/proxier.h"

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "base/wakeup.h"
#include "keelson/base/status_macros.h"
#include "proxy/forwarder.h"
#include "proxy/portals.h"

namespace keelson::proxy {
namespace {

absl::Status CheckOptions(const ProxierOptions& options) {
  if (options.threads < 0 || options.threads > 256) {
    return absl::InvalidArgumentError(Cat("threads is ", options.threads, ", not 0 to 256"));
  }
  if (options.session_timeout <= absl::ZeroDuration() ||
      options.sync_period <= absl::ZeroDuration()) {
    return absl::InvalidArgumentError("session_timeout and sync_period must be positive");
  }
  if (options.clock == nullptr) return absl::InvalidArgumentError("clock must not be null");
  return absl::OkStatus();
}

// Empty if there is none.
std::string FlawOf(const Service& service) {
  for (const auto* ips : {&service.cluster_ips, &service.public_ips}) {
    for (const IpAddress& ip : *ips) {
      if (ip.is_unspecified() || ip.is_multicast()) {
        return Cat(ip.ToString(), " is not a unicast address");
      }
    }
  }
  std::set<std::string_view> names;
  std::set<std::pair<Protocol, int>> numbers;
  for (const ServicePort& port : service.ports) {
    if (port.port < 1 || port.port > 65535) return Cat("port ", port.port, " is not 1 to 65535");
    if (!names.insert(port.name).second) return Cat("two ports are named ", Quote(port.name));
    if (!numbers.emplace(port.protocol, port.port).second) {
      return Cat("port ", port.port, " is repeated");
    }
  }
  return {};
}

}  // namespace

// Its thread, the keeper, does all that may block or log.
class Proxier::State {
 public:
  explicit State(ProxierOptions options) : options_(std::move(options)) {}

  absl::Status Start(const Context& ctx) {
    KEELSON_RETURN_IF_ERROR(forwarder_.Start(options_));
    KEELSON_RETURN_IF_ERROR(portals_.WriteRules(ctx, /*reassert=*/true));
    due_ = options_.clock->Now() + options_.sync_period;
    keeper_ = std::jthread([this](std::stop_token stop) {
      const Context running(std::move(stop));
      while (wakeup_.Wait(running, *options_.clock, due_)) Keep(running);
    });
    return absl::OkStatus();
  }

  // Null removes it.
  void Set(const ObjectKey& key, std::shared_ptr<const Service> service) {
    {
      const std::lock_guard lock(mutex_);
      balancer().SetAffinity(key, service == nullptr ? absl::ZeroDuration() : service->affinity);
      if (service == nullptr) {
        services_.erase(key);
      } else {
        services_[key] = std::move(service);
      }
    }
    wakeup_.Notify();
  }

  absl::Status Sync(const Context& ctx) {
    std::unique_lock lock(mutex_);
    const std::uint64_t ticket = ++asked_;
    wakeup_.Notify();
    KEELSON_RETURN_IF_ERROR(ctx.Wait(lock, synced_, [&] { return answered_ >= ticket; }));
    if (problems_.empty()) return absl::OkStatus();
    return absl::UnavailableError(Abbreviate(absl::StrJoin(problems_, "; "), 4096));
  }

  Balancer& balancer() { return forwarder_.balancer(); }
  ProxierStats stats() const { return forwarder_.stats(); }

 private:
  void Keep(const Context& ctx) {
    const absl::Time now = options_.clock->Now();
    const bool periodic = now >= due_;
    if (periodic) {
      due_ = now + options_.sync_period;
      balancer().Purge();
      LogLostClients();
    }
    std::unique_lock lock(mutex_);
    const Services services = services_;
    const std::uint64_t ticket = asked_;
    lock.unlock();

    Problems problems = portals_.Update(ctx, services, periodic);
    if (ctx.done()) return;
    for (const std::string& problem : problems) {
      if (problems_.contains(problem)) continue;
      options_.logger.Log(LogLevel::kWarning, "a portal is not open, and will be tried again",
                          {{"cause", problem}});
    }
    lock.lock();
    problems_ = std::move(problems);
    answered_ = ticket;
    synced_.notify_all();
  }

  void LogLostClients() {
    const ProxierStats now = stats();
    const ProxierStats before = std::exchange(logged_, now);
    if (now.overloaded == before.overloaded && now.unserved == before.unserved) return;
    options_.logger.Log(LogLevel::kWarning, "clients were not served",
                        {{"over_a_limit", Cat(now.overloaded - before.overloaded)},
                         {"without_a_backend", Cat(now.unserved - before.unserved)}});
  }

  const ProxierOptions options_;
  Forwarder forwarder_{options_};
  Wakeup wakeup_;

  // The keeper's.
  Portals portals_{options_, forwarder_};
  absl::Time due_;
  ProxierStats logged_;

  std::mutex mutex_;
  std::condition_variable_any synced_;
  Services services_;
  Problems problems_;  // Only the keeper writes it.
  std::uint64_t asked_ = 0;
  std::uint64_t answered_ = 0;

  std::jthread keeper_;
};

absl::StatusOr<Proxier> Proxier::Create(const Context& ctx, ProxierOptions options) {
  KEELSON_RETURN_IF_ERROR(CheckOptions(options));
  auto state = std::make_unique<State>(std::move(options));
  KEELSON_RETURN_IF_ERROR(state->Start(ctx));
  return Proxier(std::move(state));
}

Proxier::Proxier(std::unique_ptr<State> state) : state_(std::move(state)) {}
Proxier::Proxier(Proxier&& other) noexcept = default;
Proxier& Proxier::operator=(Proxier&& other) noexcept = default;
Proxier::~Proxier() = default;

absl::Status Proxier::SetService(const ObjectKey& key, Service service) {
  if (const std::string flaw = FlawOf(service); !flaw.empty()) {
    return absl::InvalidArgumentError(Cat("service ", Quote(key.ToString()), ": ", flaw));
  }
  state_->Set(key, std::make_shared<Service>(std::move(service)));
  return absl::OkStatus();
}

void Proxier::RemoveService(const ObjectKey& key) { state_->Set(key, nullptr); }

void Proxier::SetBackends(const ObjectKey& key, Backends backends) {
  state_->balancer().SetBackends(key, std::move(backends));
}

absl::Status Proxier::Sync(const Context& ctx) { return state_->Sync(ctx); }

ProxierStats Proxier::stats() const { return state_->stats(); }

}  // namespace keelson::proxy
