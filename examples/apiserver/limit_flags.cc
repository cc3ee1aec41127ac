// SPDX-License-Identifier: Apache-2.0
#include "limit_flags.h"

#include <cstddef>

#include "absl/flags/flag.h"

namespace {
constexpr keelson::http::ListenerLimits kDefault;
}

ABSL_FLAG(std::size_t, max_body_bytes, kDefault.max_body_bytes, "the longest request body");
ABSL_FLAG(std::size_t, max_header_bytes, kDefault.max_header_bytes,
          "the longest request line and headers, together");
ABSL_FLAG(std::size_t, max_target_bytes, kDefault.max_target_bytes, "the longest URL");
ABSL_FLAG(std::size_t, max_buffered_bytes, kDefault.max_buffered_bytes,
          "what all half-received requests of over 64 KiB may hold together");
ABSL_FLAG(std::size_t, max_websocket_frame_bytes, kDefault.max_websocket_frame_bytes,
          "the longest WebSocket frame from a client");
ABSL_FLAG(std::size_t, max_connections, kDefault.max_connections, "how many clients at once");
ABSL_FLAG(std::size_t, max_requests_in_flight, kDefault.max_requests_in_flight,
          "how many requests are worked on at once; open watches do not count");
ABSL_FLAG(std::size_t, max_streams, kDefault.max_streams,
          "how many requests and watches an HTTP/2 client may have open on one connection");
ABSL_FLAG(std::size_t, max_resets, kDefault.max_resets,
          "how many of them it may withdraw unanswered in ten seconds");
ABSL_FLAG(absl::Duration, ping_interval, kDefault.ping_interval,
          "how long it may be silent before it is pinged, and then before it is cut off");
ABSL_FLAG(absl::Duration, read_timeout, kDefault.read_timeout,
          "how long a TLS handshake or a request may take to arrive");
ABSL_FLAG(absl::Duration, write_timeout, kDefault.write_timeout,
          "how long a client may take none of its response");
ABSL_FLAG(absl::Duration, idle_timeout, kDefault.idle_timeout,
          "how long a connection stays open between requests");

keelson::http::ListenerLimits LimitsFromFlags() {
  return {.max_body_bytes = absl::GetFlag(FLAGS_max_body_bytes),
          .max_header_bytes = absl::GetFlag(FLAGS_max_header_bytes),
          .max_target_bytes = absl::GetFlag(FLAGS_max_target_bytes),
          .max_buffered_bytes = absl::GetFlag(FLAGS_max_buffered_bytes),
          .max_websocket_frame_bytes = absl::GetFlag(FLAGS_max_websocket_frame_bytes),
          .max_connections = absl::GetFlag(FLAGS_max_connections),
          .max_requests_in_flight = absl::GetFlag(FLAGS_max_requests_in_flight),
          .max_streams = absl::GetFlag(FLAGS_max_streams),
          .max_resets = absl::GetFlag(FLAGS_max_resets),
          .read_timeout = absl::GetFlag(FLAGS_read_timeout),
          .write_timeout = absl::GetFlag(FLAGS_write_timeout),
          .idle_timeout = absl::GetFlag(FLAGS_idle_timeout),
          .ping_interval = absl::GetFlag(FLAGS_ping_interval)};
}
