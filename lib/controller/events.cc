// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/events.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/random.h"
#include "base/strings.h"
#include "keelson/api/core/v1/event.pb.h"
#include "keelson/client/api.h"
#include "keelson/meta/time.h"
#include "keelson/meta/validation.h"

namespace keelson {
namespace {

constexpr std::size_t kRememberedEvents = 4096;
constexpr std::size_t kMaxEventMessage = 1024;
constexpr absl::Duration kEventTimeout = absl::Seconds(2);
constexpr std::size_t kMaxSimilarEvents = 9;
constexpr absl::Duration kSimilarEventsPause = absl::Minutes(10);
constexpr int kEventBurst = 25;
constexpr int kNewReasonReserve = 10;
constexpr absl::Duration kEventRefill = absl::Minutes(5);

// Forgets the key that has gone unused for longest.
template <typename T>
class RecentlyUsed {
 public:
  // Valid until the next call.
  T& Use(const std::string& key) {
    if (const auto found = by_key_.find(key); found != by_key_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
    } else {
      entries_.emplace_front(key, T());
      by_key_.emplace(entries_.front().first, entries_.begin());
    }
    if (entries_.size() > kRememberedEvents) {
      by_key_.erase(entries_.back().first);
      entries_.pop_back();
    }
    return entries_.front().second;
  }

 private:
  using Entries = std::list<std::pair<std::string, T>>;

  Entries entries_;  // The latest first.
  std::map<std::string_view, typename Entries::iterator> by_key_;
};

// Not every object's name can start an Event's: a role's may hold a colon.
std::string NewEventName(const std::string& object) {
  const std::string suffix = RandomSuffix(16);
  std::string name = Cat(object, ".", suffix);
  return CheckDnsSubdomain(name).empty() ? name : suffix;
}

}  // namespace

class EventRecorder::State {
 public:
  using Event = core::v1::Event;

  State(Client client, std::string component)
      : client_(std::move(client)), component_(std::move(component)) {}

  void Write(const Context& ctx, Event event) {
    event.mutable_source()->set_component(component_);
    event.set_reporting_component(component_);
    const Verdict verdict = Tally(event);
    if (verdict == Verdict::kHeldBack) return;
    const absl::Status status =
        verdict == Verdict::kWrite
            ? Send(ctx.WithTimeout(kEventTimeout), event)
            : absl::ResourceExhaustedError(
                  "the object has had too many; further drops are not logged");
    if (!status.ok() && !ctx.stop_token().stop_requested()) {
      client_.options().logger.Log(LogLevel::kWarning, "an event was dropped",
                                   {{"object", event.involved_object().name()},
                                    {"reason", event.reason()},
                                    {"error", ToStd(status.message())}});
    }
  }

 private:
  struct Series {
    std::string name;
    absl::Time first;
    std::int32_t count = 0;
  };
  // The messages that one object has had for one reason.
  struct Similar {
    std::set<std::size_t> hashes;
    absl::Time last = absl::InfinitePast();
  };
  // One object's writes of one type.
  struct Allowance {
    absl::Time full_at = absl::InfinitePast();
    bool exceeded = false;
  };
  enum class Verdict { kWrite, kFirstHeldBack, kHeldBack };

  // Gives the event the name, count, times and perhaps the message of its series.
  Verdict Tally(Event& event) {
    const auto& object = event.involved_object();
    const std::string source = Cat(object.kind(), "/", object.namespace_(), "/", object.name(), "/",
                                   object.uid(), "/", event.type());
    std::string key = Cat(source, Quote(event.reason()));
    const absl::Time now = client_.options().clock->Now();
    const std::lock_guard lock(mutex_);

    Similar& similar = similar_.Use(key);
    if (now - std::exchange(similar.last, now) >= kSimilarEventsPause) similar.hashes.clear();
    const bool new_reason = similar.hashes.empty();
    const std::size_t hash = std::hash<std::string>()(event.message());
    if (similar.hashes.size() < kMaxSimilarEvents) similar.hashes.insert(hash);
    if (similar.hashes.contains(hash)) {
      Append(key, " ", event.message());
    } else {
      event.set_message(
          Abbreviate("(combined from similar events): " + event.message(), kMaxEventMessage));
    }

    Series& series = series_.Use(key);
    if (series.count == 0) series = {NewEventName(object.name()), now};
    if (series.count < INT32_MAX) ++series.count;
    event.mutable_metadata()->set_name(series.name);
    event.set_count(series.count);
    *event.mutable_first_timestamp() = MakeTime(series.first);
    *event.mutable_last_timestamp() = MakeTime(now);

    Allowance& allowance = allowances_.Use(source);
    const absl::Time full_at = std::max(allowance.full_at, now) + kEventRefill;
    if (full_at - now > kEventRefill * (kEventBurst + (new_reason ? kNewReasonReserve : 0))) {
      return std::exchange(allowance.exceeded, true) ? Verdict::kHeldBack : Verdict::kFirstHeldBack;
    }
    allowance = {full_at};
    return Verdict::kWrite;
  }

  absl::Status Send(const Context& ctx, const Event& event) const {
    const std::string& home = event.involved_object().namespace_();
    const Api<Event> events(client_, home.empty() ? "default" : home);
    if (event.count() > 1) {
      const Value repeat =
          Value::Map{{"count", event.count()},
                     {"message", event.message()},
                     {"lastTimestamp", FormatRfc3339(ToTime(event.last_timestamp()))}};
      absl::Status status =
          events.Patch(ctx, event.metadata().name(), PatchType::kMerge, repeat).status();
      if (!IsNotFound(status)) return status;  // Otherwise it has expired, or was dropped.
    }
    const absl::Status status = events.Create(ctx, event).status();
    return IsAlreadyExists(status) ? absl::OkStatus() : status;  // A repeat overtook this one.
  }

  const Client client_;
  const std::string component_;
  std::mutex mutex_;
  RecentlyUsed<Series> series_;
  RecentlyUsed<Similar> similar_;
  RecentlyUsed<Allowance> allowances_;
};

EventRecorder::EventRecorder(Client client, std::string component)
    : state_(std::make_shared<State>(std::move(client), std::move(component))) {}

void EventRecorder::Record(const Context& ctx, const GroupVersionKind& kind,
                           const ObjectMeta& object, const Report& report) const {
  core::v1::Event event;
  core::v1::ObjectReference& about = *event.mutable_involved_object();
  about.set_api_version(kind.api_version());
  about.set_kind(kind.kind);
  about.set_namespace_(object.namespace_());
  about.set_name(object.name());
  about.set_uid(object.uid());
  about.set_resource_version(object.resource_version());
  event.set_type(std::string(report.type));
  event.set_reason(std::string(report.reason));
  event.set_message(Abbreviate(report.message, kMaxEventMessage));
  state_->Write(ctx, std::move(event));
}

}  // namespace keelson
