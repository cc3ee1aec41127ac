// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "http/streams/socket.h"
#include "http/tls/tls_context.h"

namespace keelson::http {

// Gives back a string's memory, which clear() does not.
inline void Release(std::string& buffer) { std::string().swap(buffer); }

inline Context::TimePoint After(absl::Duration timeout) {
  return Context().WithTimeout(timeout).deadline();
}

// A two-way stream of bytes over a socket, perhaps through TLS. No call blocks or raises SIGPIPE.
// For one thread at a time.
//
// TLS records are gathered in a buffer and sent together, so that output costs one system call
// however many records it makes.
class Channel {
 public:
  enum Result {
    kDone,
    kBlocked,  // Try again when the socket is ready.
    kClosed,   // The peer has sent all it will.
    kFailed,
  };

  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  int socket() const { return socket_.get(); }
  // Why a call gave kClosed or kFailed: FailedPrecondition if TLS failed, otherwise Unavailable.
  const absl::Status& error() const { return error_; }

  // Call Handshake next, until it is done; it may leave output to flush.
  absl::Status StartTls(const TlsContext& context, Protocols protocols);
  Result Handshake();
  // If the handshake failed because the peer spoke plain HTTP, drops TLS and returns true.
  bool FallBackToPlain();
  const SSL* tls() const { return tls_.get(); }  // Null without it.
  // After the handshake.
  bool chose_http2() const { return tls_ != nullptr && ChoseHttp2(*tls_); }

  // Appends some of what has come to `in`.
  Result Read(std::string& in);
  // Whether Read may find something although the socket has nothing.
  bool has_buffered_input() const;

  // Append here what Flush is to send.
  std::string& output() { return plain_.bytes; }
  bool has_output() const { return !plain_.bytes.empty() || !sealed_.bytes.empty(); }
  Result Flush();
  std::uint64_t bytes_sent() const { return bytes_sent_; }
  // Frees the output buffers, if they are empty.
  void Shrink();

  // Tells the peer that no more will be sent. Read then only discards what comes.
  void FinishOutput();
  // Flushes, and once that is done tells the peer that no more will be sent. Read goes on working.
  Result FlushAndHalfClose();
  // Makes the close a reset, which drops unsent data and cannot be taken for a clean end.
  void ResetOnClose();

 private:
  struct Queue {
    std::string bytes;
    std::size_t taken = 0;

    std::string_view rest() const { return std::string_view(bytes).substr(taken); }
    void Take(std::size_t size);
  };

  static const BIO_METHOD* BioMethod();
  Result Receive(char* data, std::size_t capacity, std::size_t& size);
  Result Send(Queue& queue);
  Result TlsResult();

  Descriptor socket_;
  TlsSession tls_;
  Queue plain_;
  Queue sealed_;
  std::uint64_t bytes_sent_ = 0;
  Result received_ = kDone;  // Of the last Receive during this call into OpenSSL.
  bool peer_spoke_plain_http_ = false;
  absl::Status error_;
};

}  // namespace keelson::http
