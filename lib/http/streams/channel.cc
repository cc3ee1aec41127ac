// SPDX-License-Identifier: Apache-2.0
#include "http/streams/channel.h"

#include <openssl/err.h>

#include <array>
#include <cerrno>
#include <new>

#include "base/strings.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

// How much is encrypted before it is sent: enough to make system calls rare, and little enough
// to stay in the processor's cache.
constexpr std::size_t kSealedAtOnce = 256 << 10;
constexpr std::size_t kReadAtOnce = 32 << 10;

absl::Status ClosedByPeer() { return absl::UnavailableError("the peer closed the connection"); }

}  // namespace

void Channel::Queue::Take(std::size_t size) {
  taken += size;
  if (taken < bytes.size()) return;
  bytes.clear();
  taken = 0;
}

const BIO_METHOD* Channel::BioMethod() {
  // Never freed, so that it outlasts a listener or transport with static storage.
  static const BIO_METHOD* const kMethod = [] {
    BIO_METHOD* const method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "keelson channel");
    BIO_meth_set_read_ex(method, [](BIO* bio, char* data, std::size_t room, std::size_t* size) {
      auto& channel = *static_cast<Channel*>(BIO_get_data(bio));
      BIO_clear_retry_flags(bio);
      channel.received_ = channel.Receive(data, room, *size);
      if (channel.received_ == kBlocked) BIO_set_retry_read(bio);
      return channel.received_ == kDone ? 1 : 0;
    });
    BIO_meth_set_write(method, [](BIO* bio, const char* data, int size) {
      try {
        static_cast<Channel*>(BIO_get_data(bio))->sealed_.bytes.append(data, size);
        return size;
      } catch (const std::bad_alloc&) {  // It must not unwind through OpenSSL.
        return -1;
      }
    });
    BIO_meth_set_ctrl(
        method, [](BIO*, int command, auto, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return method;
  }();
  return kMethod;
}

absl::Status Channel::StartTls(const TlsContext& context, Protocols protocols) {
  KEELSON_ASSIGN_OR_RETURN(tls_, context.NewSession(protocols));
  BIO* const bio = BIO_new(BioMethod());
  if (bio == nullptr) return absl::UnavailableError(Cat("cannot start TLS: ", TakeOpenSslError()));
  BIO_set_data(bio, this);
  SSL_set_bio(tls_.get(), bio, bio);
  return absl::OkStatus();
}

Channel::Result Channel::Handshake() {
  const Result result = SSL_do_handshake(tls_.get()) == 1 ? kDone : TlsResult();
  if (result == kFailed) {
    const absl::Status cause = error_;
    Send(sealed_);  // The alert tells the peer why.
    error_ = cause;
  }
  return result;
}

bool Channel::FallBackToPlain() {
  if (!peer_spoke_plain_http_) return false;
  tls_.reset();
  return true;
}

// Explains a call into OpenSSL that did not succeed. SSL_get_error would be misled by errors that
// other code has left on this thread.
Channel::Result Channel::TlsResult() {
  if (const Result socket_result = std::exchange(received_, kDone); socket_result != kDone) {
    return socket_result;
  }
  const int reason = ERR_GET_REASON(ERR_peek_last_error());
  // A fatal alert shuts the session down too, but leaves its number as the reason.
  if ((SSL_get_shutdown(tls_.get()) & SSL_RECEIVED_SHUTDOWN) != 0 &&
      reason < SSL_AD_REASON_OFFSET) {
    error_ = ClosedByPeer();
    return kClosed;
  }
  peer_spoke_plain_http_ = reason == SSL_R_HTTP_REQUEST;
  std::string why = Cat("TLS failed: ", TakeOpenSslError());
  if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED) {
    Append(why, ": ", X509_verify_cert_error_string(SSL_get_verify_result(tls_.get())));
  }
  error_ = absl::FailedPreconditionError(why);
  return kFailed;
}

Channel::Result Channel::Receive(char* data, std::size_t capacity, std::size_t& size) {
  const ssize_t count = recv(socket_.get(), data, capacity, 0);
  size = count > 0 ? count : 0;
  if (count > 0) return kDone;
  if (count < 0 && errno == EAGAIN) return kBlocked;
  error_ = count == 0 ? ClosedByPeer() : SystemError(errno);
  return count == 0 ? kClosed : kFailed;
}

Channel::Result Channel::Read(std::string& in) {
  std::array<char, kReadAtOnce> buffer;
  std::size_t size = 0;
  Result result = kDone;
  if (tls_ == nullptr) {
    result = Receive(buffer.data(), buffer.size(), size);
  } else if (SSL_read_ex(tls_.get(), buffer.data(), buffer.size(), &size) != 1) {
    result = TlsResult();
  }
  if (result == kDone) in.append(buffer.data(), size);
  return result;
}

bool Channel::has_buffered_input() const {
  return tls_ != nullptr && SSL_has_pending(tls_.get()) == 1;
}

Channel::Result Channel::Send(Queue& queue) {
  while (!queue.bytes.empty()) {
    const std::string_view rest = queue.rest();
    const ssize_t count = send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0) {
      if (errno == EAGAIN) return kBlocked;
      error_ = SystemError(errno);
      return kFailed;
    }
    bytes_sent_ += count;
    queue.Take(count);
  }
  return kDone;
}

Channel::Result Channel::Flush() {
  if (tls_ == nullptr) return Send(plain_);
  while (true) {
    const Result result = Send(sealed_);
    if (result != kDone || plain_.bytes.empty()) return result;
    const std::string_view slice = plain_.rest().substr(0, kSealedAtOnce);
    constexpr std::size_t kRecordOverhead = 32;
    sealed_.bytes.reserve(slice.size() +
                          (slice.size() / SSL3_RT_MAX_PLAIN_LENGTH + 1) * kRecordOverhead);
    std::size_t size = 0;
    if (SSL_write_ex(tls_.get(), slice.data(), slice.size(), &size) != 1) {
      TlsResult();
      return kFailed;
    }
    plain_.Take(size);
  }
}

void Channel::Shrink() {
  if (has_output()) return;
  Release(plain_.bytes);
  Release(sealed_.bytes);
}

void Channel::FinishOutput() {
  if (tls_ != nullptr) {
    if (SSL_shutdown(tls_.get()) < 0) ERR_clear_error();
    Send(sealed_);
    tls_.reset();
    sealed_ = {};
  }
  shutdown(socket_.get(), SHUT_WR);
}

Channel::Result Channel::FlushAndHalfClose() {
  Result result = Flush();
  if (result == kDone && tls_ != nullptr &&
      (SSL_get_shutdown(tls_.get()) & SSL_SENT_SHUTDOWN) == 0) {
    if (SSL_shutdown(tls_.get()) < 0) ERR_clear_error();
    result = Send(sealed_);
  }
  if (result == kDone) shutdown(socket_.get(), SHUT_WR);
  return result;
}

void Channel::ResetOnClose() {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(socket_.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
}

}  // namespace keelson::http
