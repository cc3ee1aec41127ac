// SPDX-License-Identifier: Apache-2.0
#include "http/server/response_writer.h"

#include <chrono>

#include "base/strings.h"
#include "keelson/http/sized_stream.h"
#include "keelson/http/syntax.h"

namespace keelson::http {

// By hand, since strftime is slow and follows the locale.
std::string CurrentHttpDate() {
  namespace chrono = std::chrono;
  constexpr std::string_view kDays = "SunMonTueWedThuFriSat";
  constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const auto now = chrono::floor<chrono::seconds>(chrono::system_clock::now());
  const chrono::sys_days today = chrono::floor<chrono::days>(now);
  const chrono::year_month_day date(today);
  const chrono::hh_mm_ss time(now - today);
  const auto name = [](std::string_view names, std::size_t i) { return names.substr(3 * i, 3); };
  const auto pad = [](std::int64_t number) { return absl::Dec(number, absl::kZeroPad2); };
  return Cat(name(kDays, chrono::weekday(today).c_encoding()), ", ",
             pad(static_cast<unsigned>(date.day())), " ",
             name(kMonths, static_cast<unsigned>(date.month()) - 1), " ",
             static_cast<int>(date.year()), " ", pad(time.hours().count()), ":",
             pad(time.minutes().count()), ":", pad(time.seconds().count()), " GMT");
}

std::optional<std::uint64_t> KnownBodySize(const Response& response) {
  if (response.stream == nullptr) return response.body.size();
  const auto* sized = dynamic_cast<const SizedStream*>(response.stream.get());
  return sized != nullptr ? sized->body_size() : std::nullopt;
}

ResponseWriter::ResponseWriter(const MessageHead& head, const Request& request)
    : http_1_1_(head.http_1_1),
      head_only_(request.method == "HEAD"),
      keep_alive_(head.keep_alive),
      can_tunnel_(head.http_1_1 && AsksToUpgrade(request)),
      websocket_accept_(websocket::AcceptValue(request)) {}

ResponseWriter::Framing ResponseWriter::ChooseFraming(const Response& response) const {
  if (response.websocket.has_value() && can_upgrade()) return Framing::kWebSocket;
  if (IsTunnel(response)) return Framing::kTunnel;
  if (!StatusAllowsBody(response.status)) return Framing::kNoBody;
  if (KnownBodySize(response).has_value()) return Framing::kLength;
  return http_1_1_ ? Framing::kChunks : Framing::kUntilClose;
}

bool ResponseWriter::Start(const Response& response, std::string& out) {
  constexpr std::size_t kUsualHeadBytes = 512;
  framing_ = ChooseFraming(response);
  if (response.websocket.has_value() && response.websocket->binary) {
    opcode_ = websocket::Opcode::kBinary;
  }
  if (upgraded() || ends_at_close() || response.headers.HasToken("Connection", "close")) {
    keep_alive_ = false;
  }
  out.reserve(out.size() + kUsualHeadBytes + response.body.size());
  AppendHead(response, out);
  if (head_only_ || framing_ == Framing::kNoBody) return false;
  out += response.body;
  FramePiece(out.size() - response.body.size(), out);
  if (response.stream == nullptr) AppendEnd(websocket::CloseCode::kNormal, out);
  return response.stream != nullptr;
}

void ResponseWriter::AppendHead(const Response& response, std::string& out) const {
  const int status = upgraded() ? 101 : response.status;
  Append(out, "HTTP/1.1 ", status, " ", ReasonPhrase(status), "\r\n");
  for (const auto& [name, value] : response.headers) {
    if (IsFramingHeader(name) || EqualsIgnoringCase(name, "Connection")) continue;
    Append(out, name, ": ", value, "\r\n");
  }
  if (!response.headers.Has("Date")) Append(out, "Date: ", CurrentHttpDate(), "\r\n");
  if (framing_ == Framing::kLength) {
    Append(out, "Content-Length: ", *KnownBodySize(response), "\r\n");
  }
  if (framing_ == Framing::kChunks) out += "Transfer-Encoding: chunked\r\n";
  if (upgraded()) {
    Append(out,
           "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: ", websocket_accept_,
           "\r\n");
  } else if (tunnels()) {
    out += "Connection: Upgrade\r\n";
  } else if (!keep_alive_) {
    out += "Connection: close\r\n";
  } else if (!http_1_1_) {
    out += "Connection: keep-alive\r\n";
  }
  out += "\r\n";
}

void ResponseWriter::FramePiece(std::size_t start, std::string& out) const {
  const std::size_t size = out.size() - start;
  if (size == 0) return;
  if (upgraded()) {
    out.insert(start, websocket::MessagePrefix(opcode_, size));
  } else if (framing_ == Framing::kChunks) {
    out.insert(start, Cat(absl::Hex(size), "\r\n")).append("\r\n");
  }
}

void ResponseWriter::AppendEnd(websocket::CloseCode code, std::string& out) const {
  if (upgraded()) websocket::AppendClose(out, code);
  if (framing_ == Framing::kChunks) out += "0\r\n\r\n";
}

}  // namespace keelson::http
