// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/unreadable.h"
#include "keelson/client/object_api.h"

namespace keelson {

struct ObjectWatch::State {
  absl::StatusOr<std::optional<WatchEvent<Object>>> Next(const Context& ctx);
  absl::Status Simulate(const Context& ctx, const WatchEvent<Object>& event);
  // False at the stream's end.
  absl::StatusOr<bool> Receive(const Context& ctx);

  ObjectApi api;
  std::unique_ptr<http::Reply> reply;  // Null once the watch has ended.
  EventDecoder decoder;
  // A server that has not ended the watch by then is taken to be gone.
  Context::TimePoint overdue;
  client_internal::UnreadableHandler on_unreadable;
  bool listing = false;  // The initial events have not ended.
  std::string piece;
  absl::Status ending;
};

}  // namespace keelson
