// SPDX-License-Identifier: Apache-2.0
#include "keelson/testing/traffic.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "base/activity.h"
#include "base/strings.h"
#include "keelson/apiserver/middleware.h"
#include "keelson/meta/errors.h"
#include "testing/watch_faults.h"

namespace keelson::testing {
namespace {

constexpr std::size_t kMaxRecords = 100'000;

bool Matches(const RequestMatch& match, const RecordedRequest& request) {
  const Access& access = request.access;
  const auto fits = [](const std::string& wanted, const std::string& actual) {
    return wanted.empty() || wanted == actual;
  };
  const std::string& plural = access.resource.resource;
  const bool verb_fits =
      fits(match.verb, access.verb) || (match.verb == "list" && request.IsStreamingList());
  return verb_fits && fits(match.namespace_, access.namespace_) && fits(match.name, access.name) &&
         fits(match.user, request.user) &&
         fits(match.resource,
              access.subresource.empty() ? plural : Cat(plural, "/", access.subresource));
}

// What happens to one request.
struct Effect {
  absl::Duration delay;
  std::function<absl::Status(const Access&)> error;
  bool lose_reply = false;
};

struct Fault {
  RequestMatch match;
  Occurrence when;  // Counted down.
  Effect effect;
};

struct OpenWatch {
  RecordedRequest request;
  std::weak_ptr<WatchSwitch> control;
};

}  // namespace

bool RecordedRequest::IsStreamingList() const {
  return access.verb == "watch" && target.find("sendInitialEvents=true") != std::string::npos;
}

struct Traffic::State {
  State(std::shared_ptr<http::Handler> next, std::shared_ptr<Clock> time)
      : server(std::move(next)), clock(std::move(time)) {}

  void AddFault(Fault fault) {
    const std::lock_guard lock(mutex);
    faults.push_back(std::move(fault));
  }

  // Records a request, and gives it the faults that are due, all together.
  Effect Arrive(const std::shared_ptr<RecordedRequest>& record) {
    const std::lock_guard lock(mutex);
    if (records.size() == kMaxRecords) records.pop_front();
    records.push_back(record);
    recorded.notify_all();
    Effect all;
    for (Fault& fault : faults) {
      if (!Matches(fault.match, *record)) continue;
      if (fault.when.nth > 1) {
        --fault.when.nth;
      } else if (fault.when.times-- > 0) {
        all.delay += fault.effect.delay;
        all.lose_reply |= fault.effect.lose_reply;
        if (!all.error) all.error = fault.effect.error;
      }
    }
    std::erase_if(faults, [](const Fault& fault) { return fault.when.times <= 0; });
    return all;
  }

  void Depart(RecordedRequest& record, http::Response& response) {
    const std::lock_guard lock(mutex);
    record.status = response.status;
    recorded.notify_all();
    if (record.access.verb != "watch" || response.stream == nullptr) return;
    const auto control = std::make_shared<WatchSwitch>();
    if (std::ranges::any_of(pauses, [&](const auto& match) { return Matches(match, record); })) {
      control->Set(WatchSwitch::Mode::kPaused);
    }
    std::erase_if(watches, [](const OpenWatch& watch) { return watch.control.expired(); });
    watches.push_back({record, control});
    ControlWatch(response, control);
  }

  // Call with `mutex` held.
  void Switch(const RequestMatch& match, WatchSwitch::Mode mode) const {
    for (const OpenWatch& watch : watches) {
      const auto control = watch.control.lock();
      if (control != nullptr && Matches(match, watch.request)) control->Set(mode);
    }
  }

  const std::shared_ptr<http::Handler> server;
  const std::shared_ptr<Clock> clock;

  std::mutex mutex;
  std::condition_variable_any recorded;
  std::deque<std::shared_ptr<RecordedRequest>> records;
  std::vector<Fault> faults;
  std::vector<RequestMatch> pauses;
  std::vector<OpenWatch> watches;
};

Traffic::Traffic(std::shared_ptr<http::Handler> server, std::shared_ptr<Clock> clock)
    : state_(std::make_unique<State>(std::move(server), std::move(clock))) {}

Traffic::~Traffic() = default;

std::vector<RecordedRequest> Traffic::Requests(const RequestMatch& match) const {
  const std::lock_guard lock(state_->mutex);
  std::vector<RecordedRequest> found;
  for (const auto& record : state_->records) {
    if (Matches(match, *record)) found.push_back(*record);
  }
  return found;
}

void Traffic::ClearRequests() {
  const std::lock_guard lock(state_->mutex);
  state_->records.clear();
}

absl::Status Traffic::AwaitRequests(const Context& ctx, const RequestMatch& match,
                                    int count) const {
  std::unique_lock lock(state_->mutex);
  std::ptrdiff_t seen = 0;
  const absl::Status status = ctx.Wait(lock, state_->recorded, [&] {
    seen = std::ranges::count_if(state_->records, [&](const auto& record) {
      return Matches(match, *record) && (record->access.verb != "watch" || record->status != 0);
    });
    return seen >= count;
  });
  if (status.ok()) return absl::OkStatus();
  return {status.code(), Cat("only ", seen, " of ", count, " matching requests came")};
}

void Traffic::Fail(RequestMatch match, absl::Status error, Occurrence when) {
  state_->AddFault({std::move(match), when, {.error = [kept = std::move(error)](const Access&) {
                      return kept;
                    }}});
}

void Traffic::Conflict(RequestMatch match, Occurrence when) {
  const auto conflict = [](const Access& access) {
    return ConflictError(access.resource.group_resource(), access.name,
                         "the test injected this conflict");
  };
  state_->AddFault({std::move(match), when, {.error = conflict}});
}

void Traffic::Delay(RequestMatch match, absl::Duration delay, Occurrence when) {
  state_->AddFault({std::move(match), when, {.delay = delay}});
}

void Traffic::LoseReply(RequestMatch match, Occurrence when) {
  state_->AddFault({std::move(match), when, {.lose_reply = true}});
}

void Traffic::ClearFaults() {
  ResumeWatches();
  const std::lock_guard lock(state_->mutex);
  state_->faults.clear();
}

void Traffic::DropWatches(const RequestMatch& match) {
  const std::lock_guard lock(state_->mutex);
  state_->Switch(match, WatchSwitch::Mode::kDropped);
}

void Traffic::ExpireWatches(const RequestMatch& match) {
  const std::lock_guard lock(state_->mutex);
  state_->Switch(match, WatchSwitch::Mode::kExpired);
}

void Traffic::PauseWatches(RequestMatch match) {
  const std::lock_guard lock(state_->mutex);
  state_->Switch(match, WatchSwitch::Mode::kPaused);
  state_->pauses.push_back(std::move(match));
}

void Traffic::ResumeWatches() {
  const std::lock_guard lock(state_->mutex);
  state_->pauses.clear();
  state_->Switch({}, WatchSwitch::Mode::kFlowing);
}

http::Response Traffic::Handle(const Context& ctx, http::Request request) {
  absl::StatusOr<Access> access = AccessOf(request);
  if (!access.ok()) return state_->server->Handle(ctx, std::move(request));
  const auto record = std::make_shared<RecordedRequest>(
      RecordedRequest{.access = *std::move(access),
                      .body = request.body,
                      .user = request.caller != nullptr ? request.caller->name : "",
                      .target = request.target});
  // Read before the request shows in the record, after which the test may advance the clock.
  const absl::Time arrival = state_->clock->Now();
  const Effect effect = state_->Arrive(record);

  absl::Status error;
  if (effect.delay > absl::ZeroDuration()) {
    const Activity::SleepsAre working(Activity::Sleep::kWork);
    error = state_->clock->SleepUntil(ctx, arrival + effect.delay);
  }
  if (error.ok() && effect.error) error = effect.error(record->access);
  http::Response response =
      error.ok() ? state_->server->Handle(ctx, std::move(request)) : StatusReply(request, error);
  state_->Depart(*record, response);
  if (effect.lose_reply) return {.stream = BrokenStream()};
  return response;
}

http::Response Traffic::Refuse(const http::Request& request, int status, std::string_view why) {
  return state_->server->Refuse(request, status, why);
}

}  // namespace keelson::testing
