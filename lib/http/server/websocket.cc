// SPDX-License-Identifier: Apache-2.0
#include "http/server/websocket.h"

#include <optional>
#include <string_view>

namespace keelson::http::websocket {

bool AnswerFrames(std::string& in, std::size_t max_frame_bytes, std::string& out) {
  const auto close_with = [&out](CloseCode code) {
    AppendClose(out, code);
    return false;
  };
  std::string_view rest = in;
  while (true) {
    const auto taken = TakeFrame(rest, Sender::kClient, max_frame_bytes);
    if (absl::IsResourceExhausted(taken.status())) return close_with(CloseCode::kTooBig);
    if (!taken.ok()) return close_with(CloseCode::kProtocolError);
    const std::optional<Frame>& frame = *taken;
    if (!frame) break;
    if (frame->opcode == Opcode::kClose) return close_with(CloseCode::kNormal);
    if (frame->opcode == Opcode::kPing) AppendFrame(out, Opcode::kPong, frame->payload);
  }
  in.erase(0, in.size() - rest.size());
  return true;
}

}  // namespace keelson::http::websocket
