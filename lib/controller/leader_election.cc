// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/leader_election.h"

#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <mutex>
#include <optional>
#include <utility>

#include "base/guarded.h"
#include "base/own_metrics.h"
#include "base/random.h"
#include "base/simulated.h"
#include "base/status_code.h"
#include "base/strings.h"
#include "controller/failures.h"
#include "controller/stopwatch.h"
#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/base/thread.h"
#include "keelson/client/api.h"
#include "keelson/controller/lease_sighting.h"
#include "keelson/meta/time.h"

namespace keelson {
namespace {

using coordination::v1::Lease;
using coordination::v1::LeaseSpec;

absl::Status CheckElectionOptions(const LeaderElectionOptions& options) {
  if (options.name.empty()) return absl::InvalidArgumentError("leader election needs a name");
  const std::int64_t seconds = absl::ToInt64Seconds(options.lease_duration);
  if (seconds > std::numeric_limits<std::int32_t>::max() ||
      absl::Seconds(seconds) != options.lease_duration) {
    return absl::InvalidArgumentError("lease_duration must be a whole number of seconds");
  }
  if (options.lease_duration <= options.renew_deadline ||
      options.renew_deadline <= options.retry_period ||
      options.retry_period <= absl::ZeroDuration()) {
    return absl::InvalidArgumentError(
        "leader election needs lease_duration > renew_deadline > retry_period > 0");
  }
  return absl::OkStatus();
}

// A moment on the client's clock and on the steady one. A leader goes by whichever runs out first,
// so that setting the time of day back cannot keep it at work past its lease.
struct Moment {
  absl::Time time;
  std::chrono::steady_clock::time_point steady;

  bool operator==(const Moment&) const = default;
};

// One candidate's dealings with the Lease, for one thread at a time.
class LeaseLock {
 public:
  LeaseLock(const Client& client, const LeaderElectionOptions& options)
      : options_(options),
        identity_(options.identity.empty() ? NewCandidateIdentity() : options.identity),
        clock_(client.options().clock),
        leases_(client, options.namespace_.empty() ? client.options().default_namespace
                                                   : options.namespace_),
        seen_(clock_) {}

  const std::string& identity() const { return identity_; }

  // Takes or renews it. False if it is another's.
  absl::StatusOr<bool> Hold(const Context& ctx) {
    absl::StatusOr<Lease> found = leases_.Get(ctx, options_.name);
    const bool exists = found.ok();
    if (!exists && !IsNotFound(found.status())) return found.status();
    // The holder of a Lease that was deleted may still be at work.
    if (exists) seen_.Note(found->spec());
    if (seen_.holder() != identity_ && seen_.TimeLeft() > absl::ZeroDuration()) return false;

    Lease lease = std::move(found).value_or(Lease());
    lease.mutable_metadata()->set_name(options_.name);
    Claim(*lease.mutable_spec(), exists);
    may_hold_ = true;
    KEELSON_RETURN_IF_ERROR(exists ? leases_.Update(ctx, lease).status()
                                   : leases_.Create(ctx, lease).status());
    seen_.Note(lease.spec());
    return true;
  }

  absl::Status Release(const Context& ctx) {
    if (!may_hold_) return absl::OkStatus();
    const auto vacate = [this](Lease& lease) {
      if (lease.spec().holder_identity() != identity_) return absl::OkStatus();
      LeaseSpec& spec = *lease.mutable_spec();
      spec.set_holder_identity("");
      spec.set_lease_duration_seconds(1);
      *spec.mutable_renew_time() = *spec.mutable_acquire_time() = MakeMicroTime(clock_->Now());
      return absl::OkStatus();
    };
    return leases_.Modify(ctx, options_.name, vacate).status();
  }

 private:
  void Claim(LeaseSpec& spec, bool exists) const {
    *spec.mutable_renew_time() = MakeMicroTime(clock_->Now());
    spec.set_lease_duration_seconds(
        static_cast<std::int32_t>(absl::ToInt64Seconds(options_.lease_duration)));
    if (spec.holder_identity() == identity_) return;
    spec.set_holder_identity(identity_);
    *spec.mutable_acquire_time() = spec.renew_time();
    const bool counts =
        exists && spec.lease_transitions() < std::numeric_limits<std::int32_t>::max();
    spec.set_lease_transitions(spec.lease_transitions() + (counts ? 1 : 0));
  }

  const LeaderElectionOptions& options_;
  const std::string identity_;
  const std::shared_ptr<Clock> clock_;
  const Api<Lease> leases_;
  LeaseSighting seen_;
  bool may_hold_ = false;
};

// One candidacy, and the term that may follow it.
class Candidacy {
 public:
  Candidacy(const Client& client, const LeaderElectionOptions& options)
      : options_(options),
        client_(client.options()),
        lease_(client, options),
        leading_(OwnGauge(*client_.metrics, "leader_election_master_status",
                          "1 while this program leads, and 0 while it stands by.",
                          {{"name", options.name}})) {}

  absl::Status Run(const Context& ctx, const std::function<absl::Status(const Context&)>& work) {
    caller_ = ctx;
    absl::Status result = Win(ctx);
    if (result.ok()) {
      leading_->Add(1);
      result = Guarded([&] { return Lead(ctx, work); });
      leading_->Add(-1);
    }
    if (lost_.stop_requested()) {
      Log(LogLevel::kWarning, "lost the lead");
      return absl::AbortedError(Cat("lost the lease ", Quote(options_.name)));
    }
    // `ctx` may have ended, and a stop should not wait long for a server that is gone.
    const absl::Status released =
        Guarded([&] { return lease_.Release(Context().WithTimeout(absl::Seconds(1))); });
    if (!released.ok() && !IsNotFound(released)) Report("cannot release the lease", released);
    return result;
  }

 private:
  absl::Status Win(const Context& ctx) {
    std::optional<controller::Stopwatch> refused;
    while (!ctx.done()) {
      renewed_ = Now();
      const absl::StatusOr<bool> held = Attempt(ctx);
      if (held.value_or(false) && Since(renewed_) < options_.renew_deadline) {
        return absl::OkStatus();
      }
      if (!controller::IsRefusal(held.status())) {
        refused.reset();
      } else if (!refused) {
        refused.emplace(client_.clock);
      } else if (refused->Elapsed() >= 2 * options_.lease_duration) {
        return Explained(Cat("gave up on the lease ", Quote(options_.name)), held.status());
      }
      Sleep(ctx, renewed_, options_.retry_period);
    }
    return ctx.status();
  }

  // Renewal goes on after `ctx` has ended, for as long as the work does.
  absl::Status Lead(const Context& ctx, const std::function<absl::Status(const Context&)>& work) {
    Log(LogLevel::kInfo, "took the lead");
    const Context term(lost_.get_token());
    const Thread renewer(term, [this](const Context& own) { KeepRenewing(own); });
    const Thread watchdog(term, [this](const Context& own) { EnforceDeadline(own); });
    return work(ctx.WithStop(lost_.get_token()));
  }

  void KeepRenewing(const Context& ctx) {
    for (Moment last = LastRenewal(); Sleep(ctx, last, options_.retry_period);) {
      last = Now();
      const absl::StatusOr<bool> held = Attempt(ctx);
      if (!held.ok()) continue;
      if (*held) {
        const std::lock_guard lock(mutex_);
        renewed_ = last;
      } else {
        lost_.request_stop();
      }
    }
  }

  // On a thread of its own, because a renewal can hang.
  void EnforceDeadline(const Context& ctx) {
    for (Moment last = LastRenewal(); Sleep(ctx, last, options_.renew_deadline);) {
      const Moment before = std::exchange(last, LastRenewal());
      if (last == before) lost_.request_stop();
    }
  }

  absl::StatusOr<bool> Attempt(const Context& ctx) {
    // Short enough that one dead connection leaves time to try another.
    const Context brief = ctx.WithTimeout(options_.renew_deadline / 2);
    const absl::StatusOr<bool> held = Guarded([&] { return lease_.Hold(brief); });
    const bool outrun = IsConflict(held.status()) || IsAlreadyExists(held.status());
    if (!held.ok() && !outrun && !ctx.done()) Report("cannot hold the lease", held.status());
    return held;
  }

  Moment Now() const { return {client_.clock->Now(), Context::Now()}; }

  absl::Duration Since(const Moment& moment) const {
    const Moment now = Now();
    return std::max(now.time - moment.time, absl::FromChrono(now.steady - moment.steady));
  }

  // False if `ctx` has ended.
  bool Sleep(const Context& ctx, const Moment& from, absl::Duration duration) const {
    const absl::Duration passed = absl::FromChrono(Context::Now() - from.steady);
    client_.clock->SleepUntil(ctx.WithTimeout(duration - passed), from.time + duration)
        .IgnoreError();
    return !ctx.done();
  }

  Moment LastRenewal() {
    const std::lock_guard lock(mutex_);
    return renewed_;
  }

  void Log(LogLevel level, std::string_view message) const {
    client_.logger.Log(level, message, {{"lease", options_.name}, {"identity", lease_.identity()}});
  }
  void Report(std::string_view message, const absl::Status& error) const {
    // A program and its server often stop together, and the lease then runs out by itself.
    const bool expected = caller_.done() && controller::IsFarewell(error);
    client_.logger.Log(expected ? LogLevel::kDebug : LogLevel::kWarning, message,
                       {{"lease", options_.name}, {"error", ToStd(error.message())}});
  }

  const LeaderElectionOptions& options_;
  const ClientOptions& client_;
  LeaseLock lease_;
  const std::shared_ptr<Gauge> leading_;
  Context caller_;
  std::stop_source lost_;
  std::mutex mutex_;
  // When the last attempt that succeeded began, which is before any rival can have seen it.
  Moment renewed_;
};

}  // namespace

std::string NewCandidateIdentity() {
  std::array<char, 256> host{};
  // A simulation's story must be the same on any machine.
  if (simulated_system != nullptr || gethostname(host.data(), host.size() - 1) != 0)
    return RandomUid();
  return Cat(host.data(), "_", RandomUid());
}

absl::Status RunAsLeader(const Context& ctx, const Client& client,
                         const LeaderElectionOptions& options,
                         const std::function<absl::Status(const Context&)>& work) {
  KEELSON_RETURN_IF_ERROR(CheckElectionOptions(options));
  return Candidacy(client, options).Run(ctx, work);
}

}  // namespace keelson
