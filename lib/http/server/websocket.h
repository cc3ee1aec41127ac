// SPDX-License-Identifier: Apache-2.0
//
// The server's side of RFC 6455.
#pragma once

#include <cstddef>
#include <string>

#include "keelson/http/message.h"

namespace keelson::http::websocket {

enum class Opcode { kText = 1, kBinary = 2, kClose = 8, kPing = 9, kPong = 10 };
enum class CloseCode { kNormal = 1000, kGoingAway = 1001, kProtocolError = 1002, kTooBig = 1009 };

// The value for Sec-WebSocket-Accept, or nothing if the request is no valid opening handshake.
std::string AcceptValue(const Request& request);

// What goes before the payload of a whole message.
std::string MessagePrefix(Opcode opcode, std::size_t payload_bytes);
void AppendClose(std::string& out, CloseCode code);

// Takes a client's whole frames from the front of `in`, drops their messages, and appends to `out`
// what the protocol owes in reply. Returns false if that ends with a close frame.
bool AnswerFrames(std::string& in, std::size_t max_frame_bytes, std::string& out);

}  // namespace keelson::http::websocket
