// SPDX-License-Identifier: Apache-2.0
#include "node/pods/pod_worker.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "keelson/api/core/pod.h"
#include "keelson/client/api.h"
#include "keelson/meta/time.h"
#include "keelson/runtime/diff.h"
#include "node/pods/pod_status.h"

namespace keelson::node {
namespace {

// After this many steps in a row, the status is written and other pods get their turn.
constexpr int kMaxSteps = 16;

bool IsDeleted(const Pod& pod) { return !IsUnset(pod.metadata().deletion_timestamp()); }

// The pod has changed or gone, which the informer is about to tell.
bool IsOutdated(const absl::Status& status) { return IsConflict(status) || IsNotFound(status); }

absl::Time ActiveDeadlineOf(const Pass& pass) {
  if (!pass.pod.spec().has_active_deadline_seconds()) return absl::InfiniteFuture();
  const meta::v1::Time& start = pass.pod.status().start_time();
  return (IsUnset(start) ? pass.now : ToTime(start)) +
         absl::Seconds(pass.pod.spec().active_deadline_seconds());
}

}  // namespace

absl::StatusOr<Next> PodWorker::Sync(const Context& ctx, const Pod& cached) {
  if (cached.spec().containers().empty()) return absl::InvalidArgumentError("it has no containers");
  if (std::ranges::count(replaced_versions_, cached.metadata().resource_version()) == 0) {
    written_ = nullptr;
    replaced_versions_.clear();
  }
  const std::shared_ptr<const Pod> newer = written_;
  const Pod& stored = newer != nullptr ? *newer : cached;
  Pass pass{ctx, machine_, machine_.cluster().Now(), stored};
  absl::Status status;
  if (!api::HasFinished(stored.status()) &&
      machine_.host_ports().IsRejected(stored.metadata().uid())) {
    status = Reject(pass, stored);
  } else if (status = Settle(pass); !status.ok()) {
    starter_.Abandon();
    ReportFailure(pass, stored, status);
    return status;
  } else {
    status = Report(pass, stored);
    if (status.ok()) KEELSON_RETURN_IF_ERROR(Tidy(pass));
  }
  if (!status.ok() && !IsOutdated(status)) return status;
  return Next::After(pass.wake - pass.now);
}

absl::Status PodWorker::Remove(const Context& ctx, const std::string& uid) {
  starter_.Abandon();
  prober_.Stop();
  return RemovePod(ctx, machine_, uid);
}

absl::Status PodWorker::Observe(Pass& pass) {
  annotations_.Apply(pass);
  KEELSON_ASSIGN_OR_RETURN(const PodState state,
                           machine_.runtime().GetPod(pass.ctx, pass.pod.metadata().uid()));
  pass.view = ViewOf(pass.pod, state, pass.now);
  pass.fingerprint = Fingerprint(state);
  pass.touched = false;
  pass.WakeAt(state.changes_at);
  SetAddresses(pass.view, machine_.options().ip, pass.pod);
  prober_.Judge(pass, expired_ || IsDeleted(pass.pod));
  for (ContainerView& container : pass.view.containers) {
    if (!container.alive()) container.due |= stopper_.WantsBack(pass.pod.spec(), container);
  }
  return absl::OkStatus();
}

// Acts until nothing more comes of it.
absl::Status PodWorker::Settle(Pass& pass) {
  KEELSON_ASSIGN_OR_RETURN(pass.info, machine_.Info(pass.ctx));
  KEELSON_RETURN_IF_ERROR(Observe(pass));
  for (int step = 0; step < kMaxSteps; ++step) {
    KEELSON_RETURN_IF_ERROR(Act(pass));
    if (!pass.touched) return absl::OkStatus();
    const std::string before = std::move(pass.fingerprint);
    KEELSON_RETURN_IF_ERROR(Observe(pass));
    if (pass.fingerprint == before) return absl::OkStatus();
  }
  pass.WakeAt(pass.now);
  return absl::OkStatus();
}

bool PodWorker::IsEnding(const Pass& pass) const {
  return expired_ || IsDeleted(pass.pod) || api::HasFinished(pass.pod.status()) ||
         WorkIsOver(pass.pod.spec(), pass.view);
}

absl::Status PodWorker::Act(Pass& pass) {
  if (!IsEnding(pass) && pass.now >= ActiveDeadlineOf(pass)) {
    expired_ = true;
    pass.Warn("DeadlineExceeded", kPastDeadline);
  }
  if (IsEnding(pass)) {
    starter_.Abandon();
    return stopper_.End(pass);
  }
  pass.WakeAt(ActiveDeadlineOf(pass));
  KEELSON_RETURN_IF_ERROR(stopper_.Prune(pass));
  // Stopping a dead sandbox may end the pod's work, so what it leaves has to be seen first.
  if (pass.touched && !pass.view.has_ready_sandbox()) {
    pass.fingerprint.clear();
  } else if (!annotations_.valid()) {
    starter_.Abandon();
  } else {
    starter_.Advance(pass);
  }
  return absl::OkStatus();
}

absl::Status PodWorker::Reject(Pass& pass, const Pod& stored) {
  constexpr char kWhy[] =
      "Predicate NodePorts failed: node(s) didn't have free ports for the requested pod ports";
  PodStatus& status = *pass.pod.mutable_status();
  status.set_phase("Failed");
  status.set_reason("NodePorts");
  status.set_message(Cat("Pod was rejected: ", kWhy));
  status.set_observed_generation(stored.metadata().generation());
  KEELSON_RETURN_IF_ERROR(Write(pass, stored));
  pass.Warn("NodePorts", kWhy);
  return absl::OkStatus();
}

// What was last known of a pod that has started stays in its status.
void PodWorker::ReportFailure(Pass& pass, const Pod& stored, const absl::Status& error) {
  if (pass.ctx.done() || api::HasFinished(stored.status())) return;
  const std::string message = Cat("The container runtime failed: ", error.message());
  pass.Warn("FailedSync", message);
  if (!stored.status().container_statuses().empty()) return;
  pass.view = ViewOf(pass.pod, {}, pass.now);
  for (ContainerView& container : pass.view.containers) container.waiting.message = message;
  SetStatus(pass.view, {.host_ip = machine_.options().ip, .now = pass.now}, pass.pod);
  Write(pass, stored).IgnoreError();  // The next try writes it again.
}

absl::Status PodWorker::Report(Pass& pass, const Pod& stored) {
  if (api::HasFinished(stored.status())) return absl::OkStatus();
  const bool ending = IsEnding(pass);
  if ((expired_ || IsDeleted(pass.pod)) && pass.view.stopped()) {
    for (ContainerView& container : pass.view.containers) {
      if (container.last) continue;
      container.last = ContainerState{.image = container.spec->image()};
      MarkLost(*container.last, pass.now);
    }
  }
  if (!ending) {
    starter_.Explain(pass.view);
    annotations_.Explain(pass.view);
  }
  SetStatus(pass.view, {pass.info.name, machine_.options().ip, pass.now, ending, expired_},
            pass.pod);
  KEELSON_RETURN_IF_ERROR(Write(pass, stored));
  if (stored.spec().ephemeral_containers_size() >
      stored.status().ephemeral_container_statuses_size()) {
    pass.Warn(kUnsupported, kNoEphemeralContainers);
  }
  return absl::OkStatus();
}

absl::Status PodWorker::Write(Pass& pass, const Pod& stored) {
  if (Equal(pass.pod.status(), stored.status())) return absl::OkStatus();
  KEELSON_ASSIGN_OR_RETURN(Pod reply,
                           Api<Pod>(machine_.cluster().client).UpdateStatus(pass.ctx, pass.pod));
  const std::string& version = stored.metadata().resource_version();
  if (reply.metadata().resource_version() == version) return absl::OkStatus();
  reply.mutable_metadata()->clear_managed_fields();
  replaced_versions_.push_back(version);
  written_ = std::make_shared<const Pod>(std::move(reply));
  return absl::OkStatus();
}

// Removes what the status, now written, no longer needs; and at the end, the pod.
absl::Status PodWorker::Tidy(Pass& pass) {
  const meta::v1::ObjectMeta& metadata = pass.pod.metadata();
  if (IsDeleted(pass.pod) && pass.view.stopped()) {
    KEELSON_RETURN_IF_ERROR(Remove(pass.ctx, metadata.uid()));
    if (metadata.deletion_grace_period_seconds() == 0) return absl::OkStatus();
    const absl::Status status =
        Api<Pod>(machine_.cluster().client, metadata.namespace_())
            .Delete(pass.ctx, metadata.name(),
                    {.grace_period = absl::ZeroDuration(), .uid = metadata.uid()});
    return IsOutdated(status) ? absl::OkStatus() : status;
  }
  for (const std::string& id : pass.view.old_containers) {
    KEELSON_RETURN_IF_ERROR(machine_.runtime().RemoveContainer(pass.ctx, id));
  }
  for (const std::string& id : pass.view.old_sandboxes) {
    KEELSON_RETURN_IF_ERROR(RemoveSandbox(pass.ctx, machine_.runtime(), id));
  }
  return absl::OkStatus();
}

}  // namespace keelson::node
