// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "keelson/base/context.h"
#include "keelson/client/client.h"

namespace keelson {

// Each duration must be longer than the next. Setting the time of day cannot make two lead at once.
// If the client's clock is a manual one, its steps count as time passing.
struct LeaderElectionOptions {
  // Of the Lease, which is created if need be. An empty namespace means the client's default.
  std::string name;
  std::string namespace_;
  // Unique among the candidates. If empty, a NewCandidateIdentity for each call.
  std::string identity;

  // The others take over once they have seen no renewal for this long. Whole seconds.
  absl::Duration lease_duration = absl::Seconds(15);
  // The work is told to stop once the last renewal is this old, and has the rest of the lease's
  // duration to return.
  absl::Duration renew_deadline = absl::Seconds(10);
  // Between attempts to take or renew the lease.
  absl::Duration retry_period = absl::Seconds(2);
};

// The host's name and a random suffix. One who stands again under the same identity need not wait
// for its own Lease to run out.
std::string NewCandidateIdentity();

// Waits to hold the Lease, calls `work` on this thread while renewing it, and releases it once
// `work` has returned. The Context of `work` ends with `ctx`, or when the lead is lost.
//
// Candidates need not agree on the time of day, and may be client-go programs. Meanwhile the
// client's metrics have leader_election_master_status.
//
// Returns what `work` does, or:
//   Aborted: the lead was lost. Call again to stand again.
//   Cancelled, DeadlineExceeded: `ctx` ended before the lead was won.
//   InvalidArgument: the options are wrong.
//   The server's error: it has refused the Lease for twice `lease_duration`, as for want of an RBAC
//     rule or of the namespace. A server that is away is waited for.
absl::Status RunAsLeader(const Context& ctx, const Client& client,
                         const LeaderElectionOptions& options,
                         const std::function<absl::Status(const Context&)>& work);

}  // namespace keelson
