// SPDX-License-Identifier: Apache-2.0
//
// For a transport of your own: calls into handlers and streams, with what they throw turned into an
// Internal error, whose text is for the log.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "keelson/http/message.h"
#include "keelson/http/tunnel.h"

namespace keelson::http {

// Both give a response whose status and headers are fit to send.
absl::StatusOr<Response> GuardedHandle(Handler& handler, const Context& ctx, Request request);
Response GuardedRefuse(Handler& handler, const Request& request, int status, std::string_view why);

absl::Status GuardedStart(Stream& stream, std::function<void()> wake);
// On failure, `out` is as it was.
absl::StatusOr<Stream::Next> GuardedRead(Stream& stream, const Context& ctx, std::string& out);
absl::StatusOr<Tunnel::Intake> GuardedWrite(Tunnel& tunnel, std::string& in, bool last);

}  // namespace keelson::http
