// SPDX-License-Identifier: Apache-2.0
#include "http/server/stream_reader.h"

#include <algorithm>
#include <utility>

#include "keelson/http/guarded.h"
#include "keelson/http/sized_stream.h"

namespace keelson::http {
namespace {

// A drain takes a body that has been silent for this long to have no end, as a followed log.
constexpr std::chrono::seconds kEndlessSilence(1);

}  // namespace

StreamReader::StreamReader(const Service& service, Task& task, std::string peer,
                           std::unique_ptr<Stream> stream)
    : service_(service),
      peer_(std::move(peer)),
      stream_(std::move(stream)),
      must_finish_(dynamic_cast<SizedStream*>(stream_.get()) != nullptr) {
  const absl::Status started =
      GuardedStart(*stream_, [weak = task.weak_from_this(), pool = service.pool(), woken = woken_] {
        const std::shared_ptr<Task> server = weak.lock();
        if (server != nullptr && !woken->exchange(true)) pool->Schedule(*server);
      });
  if (!started.ok()) Break(started);
}

StreamReader::State StreamReader::state() const {
  if (step_ == Stream::Next::kEnd) return State::kComplete;
  if (step_ == Stream::Next::kAbort) return State::kBroken;
  if (!waits()) return was_read_ && service_.stopping() ? State::kBroken : State::kDue;
  if (service_.draining() && !must_finish_) return State::kGoingAway;
  if (service_.stopping()) return State::kBroken;
  if (*woken_) return State::kDue;
  const Context::TimePoint now = Context::Now();
  if (now >= due_at_) return State::kDue;
  return now >= deadline() ? State::kBroken : State::kWaiting;
}

Context::TimePoint StreamReader::deadline() const {
  return service_.draining() ? std::min(due_at_, read_at_ + kEndlessSilence) : due_at_;
}

void StreamReader::Read(const Context& ctx, std::string& out) {
  ForgetWakes();
  was_read_ = true;
  const absl::StatusOr<Stream::Next> next = GuardedRead(*stream_, ctx, out);
  if (!next.ok()) return Break(next.status());
  step_ = next->step;
  if (!waits()) return;
  read_at_ = Context::Now();
  due_at_ = After(next->timeout);
}

void StreamReader::Break(const absl::Status& cause) {
  service_.Log(LogLevel::kError, "a response was cut short", peer_, cause);
  step_ = Stream::Next::kAbort;
}

}  // namespace keelson::http
