// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <nghttp2/nghttp2.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "http/streams/channel.h"
#include "keelson/http/message.h"

namespace keelson::http {

using StreamId = std::int32_t;

// nghttp2 ends a connection at a header of this size, however high the other limits are.
inline constexpr std::size_t kMaxHttp2FieldBytes = 64 << 10;

// One end of an HTTP/2 connection, as nghttp2 keeps it. No call blocks. For one
// thread at a time. Its calls throw std::bad_alloc when memory runs out.
class Http2Session {
 public:
  enum class Side { kClient, kServer };
  // What a body has for the next frame.
  struct Chunk {
    std::string_view bytes;  // With none, and unless `last`, it is not asked again before Resume.
    bool last = false;
  };

  // Called from within Receive and Send. Trailers are left out.
  class Events {
   public:
    virtual void OnRequestBegins(StreamId /*id*/) {}
    virtual void OnHeader(StreamId id, std::string_view name, std::string_view value) = 0;
    virtual void OnData(StreamId id, std::string_view bytes) = 0;
    virtual void OnFrame(const nghttp2_frame& frame) = 0;
    virtual void OnFrameSent(const nghttp2_frame& frame) = 0;
    virtual void OnClosed(StreamId id, std::uint32_t error) = 0;
    // The bytes must stay until the next call of any of these.
    virtual Chunk NextChunk(StreamId id, std::size_t most) = 0;

   protected:
    ~Events() = default;
  };

  // `events` must outlive it. A server's windows open as data comes; a client's, as it is consumed.
  Http2Session(Side side, Events& events, std::size_t max_header_bytes,
               std::initializer_list<nghttp2_settings_entry> settings);

  nghttp2_session* get() const { return session_.get(); }
  // Whether the two ends have nothing more to say.
  bool finished() const;

  // Each takes fields to put first, and leaves out of `headers` what is particular to HTTP/1.
  // A request's stream is negative if the connection has no more of them.
  StreamId SubmitRequest(const Headers& first, const Headers& headers, bool has_body);
  void SubmitResponse(StreamId id, const Headers& first, const Headers& headers, bool has_body);
  void SubmitContinue(StreamId id);
  void Resume(StreamId id);
  void Reset(StreamId id, nghttp2_error_code error);
  void Ping();

  // Takes in some of what has come. False if there was nothing.
  //
  // Errors are the channel's, and Unavailable for a peer that breaks the protocol.
  absl::StatusOr<bool> Receive(Channel& channel);
  // Sends what it can. What the socket does not take stays as the channel's output.
  absl::Status Send(Channel& channel);

 private:
  std::unique_ptr<nghttp2_session, decltype(&nghttp2_session_del)> session_;
};

// Notices a peer that has died: silence leads to a ping, and silence after that is the end.
class Heartbeat {
 public:
  explicit Heartbeat(absl::Duration interval) : interval_(interval) { Heard(); }

  void Heard();
  // Pings now, unless a ping is out.
  void Probe(Http2Session& session);
  // Pings if it is time to. False once the peer has failed to answer.
  bool Check(Http2Session& session);
  Context::TimePoint deadline() const { return deadline_; }

 private:
  const absl::Duration interval_;
  Context::TimePoint deadline_;
  bool pinged_ = false;
};

}  // namespace keelson::http
