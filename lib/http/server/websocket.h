// SPDX-License-Identifier: Apache-2.0
//
// What a server that only sends owes to a WebSocket's client.
#pragma once

#include <cstddef>
#include <string>

#include "keelson/http/websocket.h"

namespace keelson::http::websocket {

// Takes a client's whole frames from the front of `in`, drops their messages, and appends to `out`
// what the protocol owes in reply. Returns false if that ends with a close frame.
bool AnswerFrames(std::string& in, std::size_t max_frame_bytes, std::string& out);

}  // namespace keelson::http::websocket
