// SPDX-License-Identifier: Apache-2.0
#include "resources/apiregistration/monitor.h"

#include <algorithm>
#include <utility>

#include "base/guarded.h"
#include "base/retry_pauses.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "keelson/runtime/diff.h"

namespace keelson::resources {
namespace {

// On the server's clock.
constexpr absl::Duration kCheckPeriod = absl::Seconds(30);
// Real time: what failed is outside.
constexpr Backoff kRecheckBackoff{absl::Milliseconds(20), absl::Seconds(5)};

absl::Status SkipEvents(const Context& ctx, rest::Watch& watch) {
  for (bool more = true; more;) {
    KEELSON_ASSIGN_OR_RETURN(const rest::Watch::Batch batch, watch.Read(ctx, 256));
    more = batch.more;
  }
  return absl::OkStatus();
}

}  // namespace

ExtensionMonitor::ExtensionMonitor(std::shared_ptr<const AggregationSurroundings> surroundings,
                                   const std::shared_ptr<ApiServer>& api, const APIService& service)
    : surroundings_(std::move(surroundings)), api_(api), server_(surroundings_, service) {
  Publish();
  thread_ = Thread([this](const Context& ctx) { Run(ctx); });
}

void ExtensionMonitor::Update(const APIService& service) {
  const std::lock_guard lock(mutex_);
  update_ = service;
  wakeup_->Notify();
}

void ExtensionMonitor::Stop() {
  thread_.Stop();
  const std::lock_guard lock(mutex_);
  stopped_ = true;
}

void ExtensionMonitor::Run(const Context& ctx) {
  const std::shared_ptr<Clock> real = SystemClock();
  const Clock& clock = *surroundings_->clock;
  RetryPauses pauses(kRecheckBackoff);
  absl::Status logged;
  while (!ctx.done()) {
    const absl::Time due = clock.Now() + kCheckPeriod;
    const absl::StatusOr<bool> well = Guarded([&] { return Pass(ctx); });
    if (std::exchange(logged, well.status()) != well.status() && !well.ok() && !ctx.done()) {
      surroundings_->logger.Log(
          LogLevel::kWarning, "the check of an APIService failed and will be retried",
          {{"name", server_.service().metadata().name()}, {"error", ToStd(logged.message())}});
    }
    if (well.value_or(false)) {
      pauses.Reset();
      wakeup_->Wait(ctx, clock, due);
    } else {
      const absl::Time retry = real->Now() + pauses.Next();
      wakeup_->Wait(ctx, *real, retry);
      // After a change, the server may be about to come up.
      if (real->Now() < retry) pauses.Reset();
    }
  }
  watches_.clear();
  finished_ = true;
}

absl::StatusOr<bool> ExtensionMonitor::Pass(const Context& ctx) {
  TakeUpdate();
  const absl::Status followed = FollowService(ctx);
  if (!followed.ok()) watches_.clear();
  KEELSON_ASSIGN_OR_RETURN(const Availability found, server_.Check(ctx));
  // First, so that whoever sees the condition can rely on it.
  Publish();
  const absl::Status reported = Report(ctx, found);
  const bool well = found.available && server_.registration().resources != nullptr;
  if (well) {
    server_.ReadOpenApi(ctx);
    Publish();
  }
  KEELSON_RETURN_IF_ERROR(followed);
  KEELSON_RETURN_IF_ERROR(reported);
  return well;
}

void ExtensionMonitor::TakeUpdate() {
  std::unique_lock lock(mutex_);
  std::optional<APIService> update = std::exchange(update_, std::nullopt);
  lock.unlock();
  if (!update) return;
  server_ = ExtensionServer(surroundings_, *std::move(update));
  watches_.clear();
  reported_ = {};
}

absl::Status ExtensionMonitor::FollowService(const Context& ctx) {
  if (watches_.empty()) {
    const apiregistration::v1::ServiceReference& service = server_.service().spec().service();
    KEELSON_ASSIGN_OR_RETURN(
        watches_, surroundings_->services.Watch(ctx, {service.namespace_(), service.name()}));
    for (const auto& watch : watches_) watch->Start([wakeup = wakeup_] { wakeup->Notify(); });
  }
  for (const auto& watch : watches_) KEELSON_RETURN_IF_ERROR(SkipEvents(ctx, *watch));
  return absl::OkStatus();
}

// Another server on the same storage may see things otherwise, or word them so. Its reason is
// overruled only by news, or once in a period; and its words never.
absl::Status ExtensionMonitor::Report(const Context& ctx, const Availability& found) {
  const absl::Time now = surroundings_->clock->Now();
  const bool overrules = found.reason != reported_.reason || now >= may_overrule_;
  const auto replaces = [&](const Availability& stored) {
    if (stored.reason.empty() || reported_.reason.empty() || stored == reported_) return true;
    return overrules && (stored.reason != found.reason || stored.available != found.available);
  };
  KEELSON_RETURN_IF_ERROR(
      ReportAvailability(ctx, *surroundings_->store, server_.service(), found, now, replaces));
  reported_ = found;
  if (overrules) may_overrule_ = now + kCheckPeriod / 2;
  return absl::OkStatus();
}

void ExtensionMonitor::Publish() {
  const std::shared_ptr<ApiServer> api = api_.lock();
  const std::lock_guard lock(mutex_);
  if (stopped_ || api == nullptr || published_ == server_.registration()) return;
  published_ = server_.registration();
  api->Register({published_}).IgnoreError();  // The registrar has checked the names.
}

}  // namespace keelson::resources
