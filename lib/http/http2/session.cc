// SPDX-License-Identifier: Apache-2.0
#include "http/http2/session.h"

#include <algorithm>
#include <new>
#include <vector>

#include "absl/strings/ascii.h"
#include "base/strings.h"
#include "http/tls/openssl.h"
#include "keelson/http/syntax.h"

namespace keelson::http {
namespace {

using Events = Http2Session::Events;

// How much is framed before it is sent.
constexpr std::size_t kFramedAtOnce = 128 << 10;
constexpr std::size_t kUsualFrameBytes = 16 << 10;

std::string_view TextAt(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

// HTTP/2 has names in lower case. Whoever walks the headers expects them as HTTP/1 spells them.
std::string Capitalized(std::string_view name) {
  std::string spelled(name);
  char before = '-';
  for (char& c : spelled) {
    if (before == '-') c = absl::ascii_toupper(static_cast<unsigned char>(c));
    before = c;
  }
  return spelled;
}

void CheckMemory(int result) {
  if (result == NGHTTP2_ERR_NOMEM) throw std::bad_alloc();
}

// An exception must not unwind through nghttp2.
template <typename Call>
int Tell(void* events, const Call& call) noexcept {
  try {
    call(*static_cast<Events*>(events));
    return 0;
  } catch (...) {
    return NGHTTP2_ERR_CALLBACK_FAILURE;
  }
}

ssize_t FillFrame(nghttp2_session* /*session*/, StreamId id, std::uint8_t* frame, std::size_t room,
                  std::uint32_t* flags, nghttp2_data_source* /*source*/, void* events) {
  Http2Session::Chunk chunk;
  if (const int failure = Tell(events, [&](Events& to) { chunk = to.NextChunk(id, room); })) {
    return failure;
  }
  if (chunk.last) {
    *flags |= NGHTTP2_DATA_FLAG_EOF;
  } else if (chunk.bytes.empty()) {
    return NGHTTP2_ERR_DEFERRED;
  }
  std::ranges::copy(chunk.bytes, reinterpret_cast<char*>(frame));
  return std::ssize(chunk.bytes);
}
constexpr nghttp2_data_provider kBodyProvider{.source = {}, .read_callback = FillFrame};

auto MakeCallbacks() {
  nghttp2_session_callbacks* made = nullptr;
  CheckMemory(nghttp2_session_callbacks_new(&made));
  nghttp2_session_callbacks_set_on_begin_headers_callback(
      made, [](auto*, const nghttp2_frame* frame, void* events) {
        if (frame->headers.cat != NGHTTP2_HCAT_REQUEST) return 0;
        return Tell(events, [&](Events& to) { to.OnRequestBegins(frame->hd.stream_id); });
      });
  nghttp2_session_callbacks_set_on_header_callback(
      made, [](auto*, const nghttp2_frame* frame, const std::uint8_t* name, std::size_t name_size,
               const std::uint8_t* value, std::size_t value_size, std::uint8_t, void* events) {
        return Tell(events, [&](Events& to) {
          to.OnHeader(frame->hd.stream_id, Capitalized(TextAt(name, name_size)),
                      TextAt(value, value_size));
        });
      });
  // nghttp2 would drop it, and a request that lost its Impersonate-User would act as its sender.
  nghttp2_session_callbacks_set_on_invalid_header_callback(
      made, [](auto*, auto*, auto*, auto, auto*, auto, auto, void*) -> int {
        return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
      });
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(
      made, [](auto*, std::uint8_t, StreamId id, const std::uint8_t* data, std::size_t size,
               void* events) {
        return Tell(events, [&](Events& to) { to.OnData(id, TextAt(data, size)); });
      });
  nghttp2_session_callbacks_set_on_frame_recv_callback(
      made, [](auto*, const nghttp2_frame* frame, void* events) {
        return Tell(events, [&](Events& to) { to.OnFrame(*frame); });
      });
  nghttp2_session_callbacks_set_on_frame_send_callback(
      made, [](auto*, const nghttp2_frame* frame, void* events) {
        return Tell(events, [&](Events& to) { to.OnFrameSent(*frame); });
      });
  nghttp2_session_callbacks_set_on_stream_close_callback(
      made, [](auto*, StreamId id, std::uint32_t error, void* events) {
        return Tell(events, [&](Events& to) { to.OnClosed(id, error); });
      });
  return Owned<nghttp2_session_callbacks, nghttp2_session_callbacks_del>(made);
}

auto MakeSessionOptions(Http2Session::Side side, std::size_t max_header_bytes) {
  nghttp2_option* made = nullptr;
  CheckMemory(nghttp2_option_new(&made));
  nghttp2_option_set_no_closed_streams(made, 1);
  nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(made, 1);
  nghttp2_option_set_max_send_header_block_length(made, 4 << 20);
  // Headers a little over the limit fail their own stream, and far over it the connection.
  nghttp2_option_set_max_continuations(made, 8 + max_header_bytes / kUsualFrameBytes * 2);
  // Its own count would take the closing of many watches for an attack.
  nghttp2_option_set_stream_reset_rate_limit(made, UINT32_MAX, UINT32_MAX);
  nghttp2_option_set_no_auto_window_update(made, side == Http2Session::Side::kClient);
  return Owned<nghttp2_option, nghttp2_option_del>(made);
}

bool IsHttp1Header(std::string_view name) {
  constexpr std::string_view kNames[] = {"Connection",       "Host", "Keep-Alive",
                                         "Proxy-Connection", "TE",   "Upgrade"};
  return IsFramingHeader(name) ||
         std::ranges::any_of(kNames, [&](auto known) { return EqualsIgnoringCase(name, known); });
}

// nghttp2 copies them, and puts the names in lower case.
std::vector<nghttp2_nv> FieldsOf(const Headers& first, const Headers& headers) {
  std::vector<nghttp2_nv> fields;
  fields.reserve((first.end() - first.begin()) + (headers.end() - headers.begin()));
  const auto add = [&fields](const Headers::Field& field) {
    const auto bytes = [](const char* text) {
      return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text));
    };
    const absl::string_view value = absl::StripAsciiWhitespace(field.second);
    fields.push_back({bytes(field.first.data()), bytes(value.data()), field.first.size(),
                      value.size(), NGHTTP2_NV_FLAG_NONE});
  };
  for (const Headers::Field& field : first) add(field);
  for (const Headers::Field& field : headers) {
    if (!IsHttp1Header(field.first)) add(field);
  }
  return fields;
}

absl::Status ProtocolError(ssize_t code) {
  return absl::UnavailableError(Cat("HTTP/2 failed: ", nghttp2_strerror(static_cast<int>(code))));
}

}  // namespace

Http2Session::Http2Session(Side side, Events& events, std::size_t max_header_bytes,
                           std::initializer_list<nghttp2_settings_entry> settings)
    : session_(nullptr, nghttp2_session_del) {
  nghttp2_session* made = nullptr;
  const auto make =
      side == Side::kClient ? nghttp2_session_client_new2 : nghttp2_session_server_new2;
  CheckMemory(make(&made, MakeCallbacks().get(), &events,
                   MakeSessionOptions(side, max_header_bytes).get()));
  session_.reset(made);
  CheckMemory(nghttp2_submit_settings(made, NGHTTP2_FLAG_NONE, settings.begin(), settings.size()));
  // Only the streams' own windows hold a sender back, so one that is not read stops no other.
  CheckMemory(nghttp2_session_set_local_window_size(made, NGHTTP2_FLAG_NONE, 0, 1 << 30));
}

bool Http2Session::finished() const {
  return nghttp2_session_want_read(get()) == 0 && nghttp2_session_want_write(get()) == 0;
}

StreamId Http2Session::SubmitRequest(const Headers& first, const Headers& headers, bool has_body) {
  const std::vector<nghttp2_nv> fields = FieldsOf(first, headers);
  const StreamId id = nghttp2_submit_request(get(), nullptr, fields.data(), fields.size(),
                                             has_body ? &kBodyProvider : nullptr, nullptr);
  CheckMemory(id);
  return id;
}

void Http2Session::SubmitResponse(StreamId id, const Headers& first, const Headers& headers,
                                  bool has_body) {
  const std::vector<nghttp2_nv> fields = FieldsOf(first, headers);
  CheckMemory(nghttp2_submit_response(get(), id, fields.data(), fields.size(),
                                      has_body ? &kBodyProvider : nullptr));
}

void Http2Session::SubmitContinue(StreamId id) {
  const Headers status{{":status", "100"}};
  const std::vector<nghttp2_nv> fields = FieldsOf(status, {});
  CheckMemory(nghttp2_submit_headers(get(), NGHTTP2_FLAG_NONE, id, nullptr, fields.data(),
                                     fields.size(), nullptr));
}

void Http2Session::Resume(StreamId id) { CheckMemory(nghttp2_session_resume_data(get(), id)); }

void Http2Session::Reset(StreamId id, nghttp2_error_code error) {
  CheckMemory(nghttp2_submit_rst_stream(get(), NGHTTP2_FLAG_NONE, id, error));
}

void Http2Session::Ping() { CheckMemory(nghttp2_submit_ping(get(), NGHTTP2_FLAG_NONE, nullptr)); }

absl::StatusOr<bool> Http2Session::Receive(Channel& channel) {
  std::string in;
  const Channel::Result result = channel.Read(in);
  if (result == Channel::kBlocked) return false;
  if (result != Channel::kDone) return channel.error();
  const ssize_t taken =
      nghttp2_session_mem_recv(get(), reinterpret_cast<const std::uint8_t*>(in.data()), in.size());
  if (taken < 0) return ProtocolError(taken);
  return true;
}

absl::Status Http2Session::Send(Channel& channel) {
  while (true) {
    const Channel::Result result = channel.Flush();
    if (result != Channel::kDone) {
      return result == Channel::kBlocked ? absl::OkStatus() : channel.error();
    }
    std::string& out = channel.output();
    for (ssize_t size = 1; size > 0 && out.size() < kFramedAtOnce;) {
      const std::uint8_t* frame = nullptr;
      size = nghttp2_session_mem_send(get(), &frame);
      if (size < 0) return ProtocolError(size);
      out += TextAt(frame, size);
    }
    if (out.empty()) return absl::OkStatus();
  }
}

void Heartbeat::Heard() {
  pinged_ = false;
  deadline_ = After(interval_);
}

void Heartbeat::Probe(Http2Session& session) {
  if (std::exchange(pinged_, true)) return;
  session.Ping();
  deadline_ = After(interval_);
}

bool Heartbeat::Check(Http2Session& session) {
  if (Context::Now() < deadline_) return true;
  if (pinged_) return false;
  Probe(session);
  return true;
}

}  // namespace keelson::http
