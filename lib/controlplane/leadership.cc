// SPDX-License-Identifier: Apache-2.0
#include "controlplane/leadership.h"

#include <condition_variable>
#include <mutex>
#include <set>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "keelson/base/status_macros.h"
#include "keelson/controller/leader_election.h"

namespace keelson::controlplane {
namespace {

// Only servers that were given the same store meet here.
absl::Status RunLocked(const Context& ctx, const std::pair<const Storage*, std::string>& job,
                       const std::function<absl::Status(const Context&)>& work) {
  struct Locks {
    std::mutex mutex;
    std::condition_variable_any released;
    std::set<std::pair<const Storage*, std::string>> held;
  };
  static auto* const locks = new Locks;

  std::unique_lock lock(locks->mutex);
  KEELSON_RETURN_IF_ERROR(
      ctx.Wait(lock, locks->released, [&] { return !locks->held.contains(job); }));
  locks->held.insert(job);
  lock.unlock();
  const absl::Cleanup release = [&] {
    const std::lock_guard guard(locks->mutex);
    locks->held.erase(job);
    locks->released.notify_all();
  };
  return work(ctx);
}

}  // namespace

Leadership::Leadership(const std::shared_ptr<Storage>& storage, std::string key_root,
                       std::string job)
    : local_(storage->IsExclusive() ? storage.get() : nullptr),
      key_root_(std::move(key_root)),
      job_(std::move(job)),
      identity_(NewCandidateIdentity()) {}

absl::Status Leadership::Run(const Context& ctx, std::shared_ptr<http::Transport> transport,
                             const Logger& logger,
                             const std::function<absl::Status(const Context&)>& work) const {
  if (local_ != nullptr) return RunLocked(ctx, {local_, key_root_ + " " + job_}, work);
  // On real time, whatever the server's clock: the rivals are other processes.
  const Client client(std::move(transport), {.user_agent = "keelson-leadership", .logger = logger});
  const LeaderElectionOptions election{
      .name = job_, .namespace_ = "kube-system", .identity = identity_};
  while (true) {
    bool deposed = false;
    absl::Status ended = RunAsLeader(ctx, client, election, [&](const Context& term) {
      absl::Status worked = work(term);
      deposed = term.done();
      return worked;
    });
    if (!deposed || ctx.done()) return ended;
  }
}

}  // namespace keelson::controlplane
