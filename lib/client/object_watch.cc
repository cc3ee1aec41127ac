// SPDX-License-Identifier: Apache-2.0
#include "client/object_watch.h"

#include <chrono>
#include <utility>

#include "base/simulated.h"
#include "client/bodies.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"

namespace keelson {
namespace {

absl::Status ErrorInEvent(const ObjectApi& api, std::string_view object) {
  std::optional<meta::v1::Status> status = client_internal::ReadStatus(api, object);
  if (!status) return absl::InternalError("the watch ended with an error that is no Status");
  status->set_status("Failure");
  return FromApiStatus(*status);
}

}  // namespace

absl::StatusOr<bool> ObjectWatch::State::Receive(const Context& ctx) {
  const Context bounded = overdue == Context::TimePoint::max()
                              ? ctx
                              : ctx.WithTimeout(absl::FromChrono(overdue - Context::Now()));
  piece.clear();
  absl::StatusOr<bool> more = reply->Read(bounded, piece);
  if (absl::IsDeadlineExceeded(more.status()) && !ctx.done()) {
    return absl::UnavailableError("the server went silent: it did not end the watch in time");
  }
  decoder.Feed(piece);
  return more;
}

absl::StatusOr<std::optional<WatchEvent<Object>>> ObjectWatch::State::Next(const Context& ctx) {
  for (bool more = true;;) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    const absl::StatusOr<std::optional<EventDecoder::Event>> next = decoder.Next();
    if (!next.ok()) return client_internal::UnreadableReply(next.status());
    if (const std::optional<EventDecoder::Event>& event = *next) {
      if (event->type == EventType::kError) return ErrorInEvent(api, event->object);
      absl::StatusOr<Object> object = client_internal::ReadObject(api, event->object);
      if (object.ok()) return WatchEvent<Object>{event->type, *std::move(object)};
      std::optional<UnreadableObject> unreadable =
          client_internal::IdentifyUnreadable(event->object, api.kind(), object.status());
      if (!unreadable) return object.status();
      if (!on_unreadable) return unreadable->error;
      unreadable->deleted = event->type == EventType::kDeleted;
      on_unreadable(*unreadable);
      continue;
    }
    if (!more) return std::nullopt;
    KEELSON_ASSIGN_OR_RETURN(more, Receive(ctx));
  }
}

absl::Status ObjectWatch::State::Simulate(const Context& ctx, const WatchEvent<Object>& event) {
  listing &= event.type == EventType::kAdded;
  if (listing || event.type == EventType::kBookmark) return absl::OkStatus();
  const ObjectMeta& seen = event.object.metadata();
  return simulated_world->BeforeEvent(
      ctx, {api.kind().gvk.kind, seen.namespace_(), seen.name(), seen.resource_version()},
      event.type == EventType::kDeleted);
}

ObjectWatch::ObjectWatch(std::unique_ptr<State> state) : state_(std::move(state)) {}
ObjectWatch::ObjectWatch(ObjectWatch&& other) noexcept = default;
ObjectWatch& ObjectWatch::operator=(ObjectWatch&& other) noexcept = default;
ObjectWatch::~ObjectWatch() = default;

absl::StatusOr<std::optional<WatchEvent<Object>>> ObjectWatch::Next(const Context& ctx) {
  KEELSON_RETURN_IF_ERROR(state_->ending);
  if (state_->reply == nullptr) return std::nullopt;
  absl::StatusOr<std::optional<WatchEvent<Object>>> event = state_->Next(ctx);
  if (simulated_world != nullptr && event.ok() && event->has_value()) {
    if (absl::Status fault = state_->Simulate(ctx, **event); !fault.ok()) event = std::move(fault);
  }
  if (!event.ok() || !event->has_value()) {
    state_->ending = event.status();
    state_->reply.reset();
  }
  return event;
}

}  // namespace keelson
