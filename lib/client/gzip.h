// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "keelson/http/transport.h"

namespace keelson::client_internal {

// Whether the client is to ask for gzip, and undo it: not if the caller has an encoding or a range
// of its own in mind.
bool MayAskForGzip(const http::Request& request);

// `reply` itself, unless its body is gzip. Then each Read inflates a bounded piece, so a limit on
// what is read bounds the memory and the work.
//
// Read fails with Unavailable if the stream is cut short, and with Internal if it is corrupt.
std::unique_ptr<http::Reply> Inflated(std::unique_ptr<http::Reply> reply);

}  // namespace keelson::client_internal
