// SPDX-License-Identifier: Apache-2.0
#include "node/probes/probe_worker.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/base/thread.h"
#include "node/probes/probe_spec.h"
#include "node/probes/probe_tally.h"

namespace keelson::node {
namespace {

// Real time: how long after a probe's timeout the runtime is given to say so itself.
constexpr absl::Duration kProbeLeeway = absl::Seconds(5);

std::string DescribeProbeError(Probe::Purpose purpose, const absl::Status& error) {
  return Cat(NameOf(purpose), " probe errored and resulted in unknown state: ", error.message());
}

// When a probe is tried, and what has come of that.
struct ProbeCourse {
  ProbeTally tally;
  absl::Time next;
  absl::Duration period;
};

class ForecastProbe final : public ProbeWorker {
 public:
  ForecastProbe(Probe::Purpose purpose, const ProbeCourse& course,
                const ProbeForecasts::Answer& answer)
      : purpose_(purpose), course_(course), answer_(answer) {
    // Nobody is made to wait out the initial delay of a container that is well from the start.
    if (answer.passes) course_.tally.Count(true, course_.tally.TriesToReach(true));
  }

  std::optional<bool> Verdict(Pass& pass, const ContainerView& container) override {
    CountUpTo(pass, std::min(pass.now, answer_.until - absl::Nanoseconds(1)));
    answer_ = container.last->forecasts.of(purpose_);
    CountUpTo(pass, pass.now);
    if (!course_.tally.closed()) pass.WakeAt(std::min(NextTryThatShows(), answer_.until));
    return course_.tally.verdict();
  }

 private:
  void CountUpTo(const Pass& pass, absl::Time time) {
    ProbeTally& tally = course_.tally;
    if (time < course_.next || tally.closed()) return;
    const std::int64_t tries = (time - course_.next) / course_.period + 1;
    const bool told = tally.failing();
    tally.Count(answer_.passes, tries);
    course_.next += tries * course_.period;
    if (tally.failing() && !told) {
      pass.Warn("Unhealthy", Cat(NameOf(purpose_), " probe failed: it is scripted to fail"));
    }
  }

  // In an event or in the verdict, if the answer stays.
  absl::Time NextTryThatShows() const {
    const ProbeTally& tally = course_.tally;
    if (!answer_.passes && !tally.failing()) return course_.next;
    if (tally.verdict() == answer_.passes) return absl::InfiniteFuture();
    return course_.next + (tally.TriesToReach(answer_.passes) - 1) * course_.period;
  }

  const Probe::Purpose purpose_;
  ProbeCourse course_;
  ProbeForecasts::Answer answer_;  // As of the last pass.
};

class RealProbe final : public ProbeWorker {
 public:
  RealProbe(const Pass& pass, std::string id, Probe probe, const ProbeCourse& course, PodWaker wake)
      : machine_(pass.machine),
        id_(std::move(id)),
        probe_(std::move(probe)),
        wake_(std::move(wake)),
        course_(course) {
    *subject_.mutable_metadata() = pass.pod.metadata();
    thread_ = Thread([this](const Context& ctx) { Run(ctx); });
  }

  std::optional<bool> Verdict(Pass& /*pass*/, const ContainerView& /*container*/) override {
    const std::lock_guard lock(mutex_);
    return course_.tally.verdict();
  }

 private:
  void Run(const Context& ctx) {
    const Clock& clock = *machine_.cluster().client.options().clock;
    while (!course_.tally.closed() && clock.SleepUntil(ctx, course_.next).ok()) {
      course_.next = clock.Now() + course_.period;
      const absl::StatusOr<ProbeResult> result = Try(ctx);
      if (ctx.done()) return;
      if (!result.ok()) {
        Warn(ctx, DescribeProbeError(probe_.purpose, result.status()));
        continue;
      }
      if (Count(result->passed)) wake_(subject_.metadata().uid());
      // A failure that has the container killed stops this thread, but not its event.
      if (!result->passed) {
        Warn(Context(), Cat(NameOf(probe_.purpose), " probe failed: ", result->output));
      }
    }
  }

  absl::StatusOr<ProbeResult> Try(const Context& ctx) const {
    const Context limited = ctx.WithTimeout(probe_.timeout + kProbeLeeway);
    absl::StatusOr<ProbeResult> result =
        Guarded([&] { return machine_.runtime().RunProbe(limited, id_, probe_); });
    if (result.ok() || !limited.done()) return result;
    return ProbeResult{.output = Cat("no answer within ", absl::FormatDuration(probe_.timeout))};
  }

  // Returns whether the verdict has changed.
  bool Count(bool passed) {
    const std::lock_guard lock(mutex_);
    const std::optional<bool> before = course_.tally.verdict();
    course_.tally.Count(passed);
    return course_.tally.verdict() != before;
  }

  void Warn(const Context& ctx, const std::string& message) const {
    machine_.cluster().events.Warning(ctx, subject_, "Unhealthy", message);
  }

  Machine& machine_;
  Pod subject_;  // Only its metadata.
  const std::string id_;
  const Probe probe_;
  const PodWaker wake_;
  std::mutex mutex_;
  ProbeCourse course_;  // Only the thread writes it, and the tally only under `mutex_`.
  Thread thread_;
};

// One that cannot be tried, and so keeps the verdict that it begins with.
class BrokenProbe final : public ProbeWorker {
 public:
  explicit BrokenProbe(std::optional<bool> verdict) : verdict_(verdict) {}

  std::optional<bool> Verdict(Pass& /*pass*/, const ContainerView& /*container*/) override {
    return verdict_;
  }

 private:
  const std::optional<bool> verdict_;
};

}  // namespace

std::unique_ptr<ProbeWorker> StartProbe(const Pass& pass, const ContainerView& container,
                                        Probe::Purpose purpose, bool ready, const PodWaker& wake) {
  const core::v1::Probe& spec = *ProbeSpecOf(*container.spec, purpose);
  const absl::Time delayed = container.last->started + absl::Seconds(spec.initial_delay_seconds());
  const ProbeCourse course{{spec, purpose, ready}, std::max(delayed, pass.now), PeriodOf(spec)};
  absl::StatusOr<Probe> probe = ResolveProbe(*container.spec, purpose, pass.pod.status().pod_ip());
  if (!probe.ok()) {
    pass.Warn("Unhealthy", DescribeProbeError(purpose, probe.status()));
    return std::make_unique<BrokenProbe>(course.tally.verdict());
  }
  if (pass.info.simulated) {
    return std::make_unique<ForecastProbe>(purpose, course, container.last->forecasts.of(purpose));
  }
  return std::make_unique<RealProbe>(pass, container.last->id, *std::move(probe), course, wake);
}

}  // namespace keelson::node
