// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/worker_stream.h"

#include <condition_variable>
#include <mutex>
#include <optional>
#include <utility>

#include "base/activity.h"
#include "base/guarded.h"
#include "http/streams/websocket_duplex.h"
#include "keelson/base/status_macros.h"
#include "keelson/base/thread.h"

namespace keelson::http {
namespace {

class WorkerStream final : public Tunnel {
 public:
  explicit WorkerStream(StreamWork work) : work_(std::move(work)) {}

  ~WorkerStream() override {
    std::unique_lock lock(mutex_);
    gone_ = true;
    changed_.notify_all();
    if (!was_sent_to_ || !thread_.started()) return;
    const Context linger = Context().WithTimeout(absl::Seconds(1));
    linger.Wait(lock, changed_, [this] { return outcome_.has_value(); }).IgnoreError();
  }

  void Start(std::function<void()> wake) override {
    wake_ = std::move(wake);
    const Activity::Scope scope(activity_);
    thread_ = Thread([this](const Context& ctx) {
      WorkersEnd client(*this);
      const absl::Status outcome = Guarded([&] { return work_(ctx, client); });
      const std::lock_guard lock(mutex_);
      outcome_ = outcome;
      changed_.notify_all();
      wake_();
    });
  }

  Next Read(const Context& /*ctx*/, std::string& out) override {
    const std::lock_guard lock(mutex_);
    if (out_.size() > kBufferBytes) changed_.notify_all();
    out += std::exchange(out_, {});
    if (!outcome_) return {Next::kWait};
    return {outcome_->ok() ? Next::kEnd : Next::kAbort};
  }

  // What comes after the work is dropped: to close with it unread would reset the connection.
  Intake Write(std::string& in, bool last) override {
    const std::lock_guard lock(mutex_);
    if (!outcome_ && in_.size() >= kBufferBytes) return Intake::kBusy;
    if (!outcome_) in_ += in;
    in.clear();
    was_sent_to_ = true;
    client_ended_ = last;
    changed_.notify_all();
    return Intake::kReady;
  }

 private:
  static constexpr std::size_t kBufferBytes = 64 << 10;

  struct WorkersEnd final : Duplex {
    explicit WorkersEnd(WorkerStream& whole) : stream(whole) {}
    absl::StatusOr<bool> Read(const Context& ctx, std::string& out) override {
      return stream.Receive(ctx, out);
    }
    void Queue(std::string_view bytes) override { stream.Queue(bytes); }
    absl::Status Flush(const Context& ctx) override { return stream.Flush(ctx); }

    WorkerStream& stream;
  };

  absl::StatusOr<bool> Receive(const Context& ctx, std::string& out) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    std::unique_lock lock(mutex_);
    KEELSON_RETURN_IF_ERROR(
        ctx.Wait(lock, changed_, [this] { return !in_.empty() || client_ended_ || gone_; }));
    if (in_.empty()) return client_ended_ ? absl::StatusOr<bool>(false) : GoneError();
    if (in_.size() >= kBufferBytes) wake_();
    out += std::exchange(in_, {});
    return true;
  }

  void Queue(std::string_view bytes) {
    const std::lock_guard lock(mutex_);
    if (gone_) return;
    if (out_.empty()) wake_();
    out_ += bytes;
  }

  absl::Status Flush(const Context& ctx) {
    std::unique_lock lock(mutex_);
    KEELSON_RETURN_IF_ERROR(
        ctx.Wait(lock, changed_, [this] { return out_.size() <= kBufferBytes || gone_; }));
    return gone_ ? GoneError() : absl::OkStatus();
  }

  static absl::Status GoneError() { return absl::UnavailableError("the client has gone"); }

  const StreamWork work_;
  // The handler's, which the transport's thread may not belong to.
  const std::shared_ptr<Activity> activity_ = Activity::Current();
  std::function<void()> wake_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::string in_;
  std::string out_;
  bool was_sent_to_ = false;
  bool client_ended_ = false;
  bool gone_ = false;
  std::optional<absl::Status> outcome_;

  Thread thread_;  // Last, so that it is joined first.
};

}  // namespace

std::unique_ptr<Tunnel> MakeWorkerStream(StreamWork work) {
  return std::make_unique<WorkerStream>(std::move(work));
}

StreamWork OverWebSocket(StreamWork work) {
  return [inner = std::move(work)](const Context& ctx, Duplex& connection) {
    WebSocketDuplex client(connection, websocket::Opcode::kBinary);
    absl::Status outcome = inner(ctx, client);
    if (!outcome.ok()) client.MarkBroken();
    return outcome;
  };
}

}  // namespace keelson::http
