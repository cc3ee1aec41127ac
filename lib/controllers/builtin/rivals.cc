// SPDX-License-Identifier: Apache-2.0
#include "controllers/builtin/rivals.h"

#include <functional>
#include <utility>

#include "base/strings.h"
#include "keelson/client/api.h"
#include "keelson/meta/time.h"

namespace keelson::controllers {
namespace {

constexpr char kRivalsNamespace[] = "kube-system";

// What a program left behind long ago must not hold up every start. If its clock is merely this far
// behind ours, its next renewal puts that right.
bool IsLongAbandoned(const coordination::v1::LeaseSpec& spec, absl::Time now) {
  return ToTime(spec.renew_time()) + absl::Seconds(spec.lease_duration_seconds()) <
         now - absl::Minutes(1);
}

}  // namespace

Rivals::Rivals(const Client& client)
    : client_(client),
      queue_({.name = "rivals",
              .backoff = {.first = absl::Milliseconds(50), .max = absl::Seconds(2)},
              .clock = client.options().clock,
              .logger = client.options().logger},
             std::bind_front(&Rivals::Look, this)) {
  for (const char* name : {kKubeControllerManager, kKubeScheduler}) {
    rivals_.emplace(name, Rival{LeaseSighting(client.options().clock)});
  }
}

absl::Status Rivals::Start(const Context& ctx) {
  for (const char* name : {kKubeControllerManager, kKubeScheduler}) {
    KEELSON_ASSIGN_OR_RETURN(const Next next, Look(ctx, name));
    if (next.delay() != absl::InfiniteDuration()) queue_.AddAfter(name, next.delay());
  }
  queue_.Open();
  return absl::OkStatus();
}

Rivals::Verdict Rivals::verdict() {
  const std::lock_guard lock(mutex_);
  return {live_, outdated_.get_token()};
}

void Rivals::Changed(const GroupKind& kind, const ObjectMeta& metadata) {
  if (kind.kind == "Lease" && kind.group == "coordination.k8s.io" &&
      metadata.namespace_() == kRivalsNamespace && rivals_.contains(metadata.name())) {
    queue_.Add(metadata.name());
  }
}

absl::StatusOr<Next> Rivals::Look(const Context& ctx, const std::string& name) {
  const auto lease = Api<coordination::v1::Lease>(client_, kRivalsNamespace).Get(ctx, name);
  if (!lease.ok() && !IsNotFound(lease.status())) return lease.status();

  std::unique_lock lock(mutex_);
  Rival& rival = rivals_.at(name);
  if (lease.ok()) {
    const std::string& version = lease->metadata().resource_version();
    if (!rival.abandoned) {
      const absl::Time now = client_.options().clock->Now();
      rival.abandoned = IsLongAbandoned(lease->spec(), now) ? version : "";
    }
    if (version != *rival.abandoned) rival.sighting.Note(lease->spec());
  }
  const absl::Duration left = rival.sighting.TimeLeft();
  const bool live = left > absl::ZeroDuration();
  if (live ? live_.insert(name).second : live_.erase(name) > 0) {
    const std::stop_source ended = std::exchange(outdated_, {});
    lock.unlock();
    ended.request_stop();
  }
  return live ? Next::After(left) : Next::OnChange();
}

}  // namespace keelson::controllers
