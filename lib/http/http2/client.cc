// SPDX-License-Identifier: Apache-2.0
#include "http/http2/client.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/guarded.h"
#include "base/strings.h"
#include "http/http2/session.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/syntax.h"

namespace keelson::http {
namespace {

// What a reply that is not read may hold.
constexpr std::uint32_t kReplyWindowBytes = 4 << 20;

// One request, and what has come of its response. Guarded by its connection's mutex.
struct Http2Call {
  StreamId id = 0;
  std::string_view unsent;  // Of the body: the caller's, and after Send that of `kept`.
  std::string kept;
  bool left = false;  // Its headers have been handed to the socket.

  int status = 0;
  Headers headers;
  std::size_t header_count = 0;
  std::size_t head_bytes = 0;
  bool has_head = false;
  std::string body;
  bool complete = false;
  absl::Status failure;
  std::condition_variable_any changed;
};
using CallPtr = std::shared_ptr<Http2Call>;

// Not Context::Wait, under which a test would take the caller to have nothing left to do.
template <typename Ready>
absl::Status AwaitNetwork(const Context& ctx, std::unique_lock<std::mutex>& lock,
                          std::condition_variable_any& changed, const Ready& ready) {
  const bool met = ctx.deadline() == Context::TimePoint::max()
                       ? changed.wait(lock, ctx.stop_token(), ready)
                       : changed.wait_until(lock, ctx.stop_token(), ctx.deadline(), ready);
  return met ? absl::OkStatus() : ctx.status();
}

class Http2Link final : public Http2Client,
                        public std::enable_shared_from_this<Http2Link>,
                        private Http2Session::Events {
 public:
  Http2Link(std::unique_ptr<ClientConnection> connection, const SocketTransportOptions& options)
      : max_header_bytes_(options.max_header_bytes),
        idle_timeout_(options.idle_timeout),
        connection_(std::move(connection)),
        session_(Http2Session::Side::kClient, *this, options.max_header_bytes,
                 {{NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
                  {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kReplyWindowBytes}}),
        heartbeat_(options.keep_alive) {}

  // Until the settings have come, nothing is known to be welcome.
  absl::Status Greet(const Context& ctx) {
    if (!doorbell_.valid()) return SystemError(errno);
    Channel& channel = connection_->channel();
    while (!greeted_) {
      // In TLS 1.3, why the server has refused the client's certificate is still to be read.
      const absl::Status sent = session_.Send(channel);
      KEELSON_ASSIGN_OR_RETURN(const bool came, session_.Receive(channel));
      KEELSON_RETURN_IF_ERROR(sent);
      if (session_.finished()) return absl::UnavailableError("the server does not speak HTTP/2");
      if (!came) KEELSON_RETURN_IF_ERROR(AwaitDescriptor(ctx, channel.socket(), PollEvents()));
      KEELSON_RETURN_IF_ERROR(ctx.status());
    }
    return Guarded([&] { reader_ = std::jthread([this](auto stop) { Run(stop); }); });
  }

  bool Reserve() override {
    const std::lock_guard lock(mutex_);
    const std::size_t most = nghttp2_session_get_remote_settings(
        session_.get(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
    if (Spent() || doubted_ || calls_.size() + reserved_ >= most) return false;
    ++reserved_;
    return true;
  }

  bool spent() override {
    const std::lock_guard lock(mutex_);
    return Spent();
  }

  absl::StatusOr<std::unique_ptr<Reply>> Send(const Context& ctx, const Request& request,
                                              std::string_view prefix,
                                              std::string_view host) override {
    const auto call = std::make_shared<Http2Call>();
    call->unsent = request.body;
    const Headers first = PseudoHeaders(request, prefix, host);
    std::unique_lock lock(mutex_);
    --reserved_;
    // A write cannot be sent again, so it must not set out on a connection that has just closed.
    if (!Spent() && request.method != "GET") closed_by_server_ = HasHungUp();
    if (!Spent()) call->id = session_.SubmitRequest(first, request.headers, !request.body.empty());
    if (call->id <= 0) return absl::UnavailableError("the connection is closing");
    calls_.emplace(call->id, call);
    const std::uint64_t reads_before = reads_;
    Flush();
    const absl::Status waited = AwaitNetwork(ctx, lock, call->changed,
                                             [&] { return call->has_head || !call->failure.ok(); });
    if (call->has_head) {
      call->unsent = call->kept = std::string(call->unsent);
      return std::make_unique<Http2Reply>(shared_from_this(), call);
    }
    // Later requests should not queue up on a connection that may be dead.
    if (absl::IsDeadlineExceeded(waited) && reads_ == reads_before && connection_ != nullptr) {
      doubted_ = true;
      heartbeat_.Probe(session_);
    }
    Abandon(*call);
    return waited.ok() ? call->failure : waited;
  }

 private:
  class Http2Reply final : public Reply {
   public:
    Http2Reply(std::shared_ptr<Http2Link> link, CallPtr call)
        : link_(std::move(link)), call_(std::move(call)) {}
    ~Http2Reply() override {
      const std::lock_guard lock(link_->mutex_);
      Guarded([this] { link_->Abandon(*call_); }).IgnoreError();
    }

    int status() const override { return call_->status; }
    const Headers& headers() const override { return call_->headers; }
    absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
      return link_->Read(ctx, *call_, out);
    }

   private:
    const std::shared_ptr<Http2Link> link_;
    const CallPtr call_;
  };

  static Headers PseudoHeaders(const Request& request, std::string_view prefix,
                               std::string_view host) {
    Headers first{{":method", request.method}, {":scheme", "https"}};
    first.Add(":authority", request.headers.Has("Host") ? request.headers.Get("Host") : host);
    first.Add(":path", Cat(prefix, request.target));
    if (!request.body.empty()) first.Add("content-length", Cat(request.body.size()));
    return first;
  }

  absl::StatusOr<bool> Read(const Context& ctx, Http2Call& call, std::string& out) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    std::unique_lock lock(mutex_);
    KEELSON_RETURN_IF_ERROR(AwaitNetwork(ctx, lock, call.changed, [&] {
      return !call.body.empty() || call.complete || !call.failure.ok();
    }));
    if (call.body.empty()) return call.complete ? absl::StatusOr<bool>(false) : call.failure;
    const std::string piece = std::exchange(call.body, {});
    if (calls_.contains(call.id)) {
      nghttp2_session_consume_stream(session_.get(), call.id, piece.size());
      Flush();
    }
    lock.unlock();
    out += piece;
    return true;
  }

  void Run(const std::stop_token& stop) {
    const std::stop_callback ring(stop, [this] { eventfd_write(doorbell_.get(), 1); });
    std::vector<CallPtr> changed;
    while (!stop.stop_requested()) {
      std::unique_lock lock(mutex_);
      const absl::StatusOr<bool> more = Guarded([this] { return Turn(); });
      if (!more.ok()) return Fail(more.status());
      pollfd waits[] = {{connection_->channel().socket(), PollEvents(), 0},
                        {doorbell_.get(), POLLIN, 0}};
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(
          std::min(heartbeat_.deadline(), idle_deadline_) - Context::Now());
      changed.swap(changed_);
      lock.unlock();
      for (const CallPtr& call : changed) call->changed.notify_all();
      changed.clear();
      if (*more) continue;
      poll(waits, 2, static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, 60'000)));
      if (eventfd_t rings = 0; waits[1].revents != 0) eventfd_read(doorbell_.get(), &rings);
    }
  }

  // The rest needs the mutex.

  bool Spent() const {
    return connection_ == nullptr || closed_by_server_ ||
           nghttp2_session_check_request_allowed(session_.get()) == 0;
  }

  bool HasHungUp() const {
    pollfd socket{connection_->channel().socket(), POLLRDHUP, 0};
    return poll(&socket, 1, /*timeout=*/0) > 0;
  }

  short PollEvents() const {
    return connection_->channel().has_output() ? POLLIN | POLLOUT : POLLIN;
  }

  // Returns whether to take another at once. An error is the end of the connection.
  absl::StatusOr<bool> Turn() {
    Channel& channel = connection_->channel();
    KEELSON_ASSIGN_OR_RETURN(const bool came, session_.Receive(channel));
    if (came) {
      ++reads_;
      doubted_ = false;
      heartbeat_.Heard();
    } else if (!heartbeat_.Check(session_)) {
      return absl::UnavailableError("the server does not answer pings");
    }
    if (Context::Now() >= idle_deadline_) {
      if (calls_.empty() && reserved_ == 0) return absl::UnavailableError("it was idle");
      idle_deadline_ = After(idle_timeout_);
    }
    const absl::Status sent = session_.Send(channel);
    // A server that has gone may have left answers to read.
    if (!came) KEELSON_RETURN_IF_ERROR(sent);
    if (session_.finished()) return absl::UnavailableError("the connection was ended");
    return came && (channel.has_buffered_input() || !sent.ok());
  }

  // For a caller's thread. What does not go at once is left to the reader.
  void Flush() {
    if (connection_ == nullptr) return;
    Channel& channel = connection_->channel();
    if (!session_.Send(channel).ok() || channel.has_output() || !changed_.empty() ||
        session_.finished()) {
      eventfd_write(doorbell_.get(), 1);
    }
  }

  void Abandon(Http2Call& call) {
    if (!Forget(call.id)) return;
    session_.Reset(call.id, NGHTTP2_CANCEL);
    Flush();
  }

  bool Forget(StreamId id) {
    if (calls_.erase(id) == 0) return false;
    if (calls_.empty()) idle_deadline_ = After(idle_timeout_);
    return true;
  }

  void Fail(const absl::Status& cause) {
    connection_.reset();
    for (const auto& [id, call] : calls_) Break(call, !call->left, ToStd(cause.message()));
    calls_.clear();
    for (const CallPtr& call : std::exchange(changed_, {})) call->changed.notify_all();
  }

  void Break(const CallPtr& call, bool unseen, std::string_view why) {
    if (call->has_head) {
      call->failure.Update(absl::UnavailableError(Cat("the response was cut short: ", why)));
    } else {
      call->failure.Update(unseen ? absl::UnavailableError(ToAbsl(why))
                                  : absl::UnknownError(ToAbsl(why)));
    }
    Announce(call);
  }

  void Announce(const CallPtr& call) {
    if (changed_.empty() || changed_.back() != call) changed_.push_back(call);
  }

  CallPtr Find(StreamId id) const {
    const auto found = calls_.find(id);
    return found != calls_.end() ? found->second : nullptr;
  }

  void OnHeader(StreamId id, std::string_view name, std::string_view value) override {
    const CallPtr call = Find(id);
    if (call == nullptr || call->has_head || !call->failure.ok()) return;
    call->head_bytes += name.size() + value.size() + 4;
    call->failure = CheckHeadSize(++call->header_count, call->head_bytes, max_header_bytes_);
    if (!call->failure.ok()) return Announce(call);
    if (name != ":status") return call->headers.Add(name, value);
    call->headers = {};  // Those of an interim response.
    if (!absl::SimpleAtoi(ToAbsl(value), &call->status)) call->status = 0;
  }

  void OnData(StreamId id, std::string_view bytes) override {
    nghttp2_session_consume_connection(session_.get(), bytes.size());
    if (const CallPtr call = Find(id)) {
      call->body += bytes;
      Announce(call);
    }
  }

  void OnFrame(const nghttp2_frame& frame) override {
    if (frame.hd.type == NGHTTP2_SETTINGS) greeted_ = true;
    if (frame.hd.type != NGHTTP2_HEADERS && frame.hd.type != NGHTTP2_DATA) return;
    const CallPtr call = Find(frame.hd.stream_id);
    if (call == nullptr || !call->failure.ok() || call->status < 200) return;
    call->has_head = true;
    call->complete = (frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
    Announce(call);
  }

  void OnFrameSent(const nghttp2_frame& frame) override {
    if (const CallPtr call = Find(frame.hd.stream_id)) call->left = true;
  }

  void OnClosed(StreamId id, std::uint32_t error) override {
    const CallPtr call = Find(id);
    if (!Forget(id) || call->complete) return;
    Break(call, error == NGHTTP2_REFUSED_STREAM,
          Cat("its stream ended with ", nghttp2_http2_strerror(error)));
  }

  Http2Session::Chunk NextChunk(StreamId id, std::size_t most) override {
    const CallPtr call = Find(id);
    if (call == nullptr) return {};
    const std::string_view bytes = call->unsent.substr(0, most);
    call->unsent.remove_prefix(bytes.size());
    return {bytes, call->unsent.empty()};
  }

  const std::size_t max_header_bytes_;
  const absl::Duration idle_timeout_;
  const Descriptor doorbell_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};

  std::mutex mutex_;
  std::unique_ptr<ClientConnection> connection_;  // Null once it has ended.
  Http2Session session_;
  Heartbeat heartbeat_;
  Context::TimePoint idle_deadline_ = After(idle_timeout_);
  bool greeted_ = false;
  bool closed_by_server_ = false;
  bool doubted_ = false;  // A request has timed out, and nothing has come since it was sent.
  std::uint64_t reads_ = 0;
  std::size_t reserved_ = 0;
  std::unordered_map<StreamId, CallPtr> calls_;  // Those whose streams are open.
  std::vector<CallPtr> changed_;                 // The reader wakes their callers, under no lock.

  std::jthread reader_;  // Last, so that it is joined first.
};

}  // namespace

absl::StatusOr<std::shared_ptr<Http2Client>> Http2Client::Start(
    const Context& ctx, std::unique_ptr<ClientConnection> connection,
    const SocketTransportOptions& options) {
  auto link = std::make_shared<Http2Link>(std::move(connection), options);
  KEELSON_RETURN_IF_ERROR(link->Greet(ctx));
  return link;
}

bool Http2Client::Suits(const Request& request) {
  std::size_t head_bytes = request.target.size();
  for (const auto& [name, value] : request.headers) head_bytes += name.size() + value.size();
  return !AsksToUpgrade(request) && head_bytes < kMaxHttp2FieldBytes / 2;
}

}  // namespace keelson::http
