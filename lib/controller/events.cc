// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/events.h"

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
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
    Tally(event);
    if (const absl::Status status = Send(ctx.WithTimeout(kEventTimeout), event); !status.ok()) {
      client_.options().logger.Log(LogLevel::kWarning, "an event was dropped",
                                   {{"object", event.involved_object().name()},
                                    {"reason", event.reason()},
                                    {"error", ToStd(status.message())}});
    }
  }

 private:
  struct Series {
    std::string key;
    std::string name;
    absl::Time first;
    std::int32_t count = 0;
  };

  // Gives the event the name, count and times of its series.
  void Tally(Event& event) {
    const auto& object = event.involved_object();
    const std::string key =
        Cat(object.kind(), "/", object.namespace_(), "/", object.name(), "/", object.uid(), "/",
            event.type(), Quote(event.reason()), event.message());
    const absl::Time now = client_.options().clock->Now();
    const std::lock_guard lock(mutex_);
    if (const auto found = by_key_.find(key); found != by_key_.end()) {
      recent_.splice(recent_.begin(), recent_, found->second);
    } else {
      recent_.push_front({key, NewEventName(object.name()), now});
      by_key_.emplace(recent_.front().key, recent_.begin());
    }
    if (recent_.size() > kRememberedEvents) {
      by_key_.erase(recent_.back().key);
      recent_.pop_back();
    }
    Series& series = recent_.front();
    if (series.count < INT32_MAX) ++series.count;
    event.mutable_metadata()->set_name(series.name);
    event.set_count(series.count);
    *event.mutable_first_timestamp() = MakeTime(series.first);
    *event.mutable_last_timestamp() = MakeTime(now);
  }

  absl::Status Send(const Context& ctx, const Event& event) const {
    const std::string& home = event.involved_object().namespace_();
    const Api<Event> events(client_, home.empty() ? "default" : home);
    if (event.count() > 1) {
      const Value repeat =
          Value::Map{{"count", event.count()},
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
  std::list<Series> recent_;  // The latest first.
  std::map<std::string_view, std::list<Series>::iterator> by_key_;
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
