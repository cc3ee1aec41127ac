// SPDX-License-Identifier: Apache-2.0
#include "keelson/cpprest/mount.h"

// Boost's headers need this first.
#include <utility>
//
#include <cpprest/http_listener.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>

#include "cpprest/adapt.h"
#include "cpprest/job_queue.h"
#include "keelson/http/guarded.h"

namespace keelson::cpprest {
namespace {

using web::http::http_request;

// For streams and refusals, while every handler blocks.
constexpr std::size_t kSpareThreads = 4;

// pplx ends the process over an exception that nobody has looked at.
template <typename T>
bool Succeeded(const pplx::task<T>& finished) {
  try {
    finished.get();
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace

// Gives cpprestsdk a Stream as a body. The stream is read only while cpprestsdk asks for more, so
// a slow client holds one piece.
class StreamBody final : public BodyBuffer {
 public:
  // `jobs` must last until Close.
  StreamBody(http::Response& response, JobQueue& jobs, Context ctx, Logger logger)
      : jobs_(jobs),
        ctx_(std::move(ctx)),
        logger_(std::move(logger)),
        stream_(std::move(response.stream)),
        piece_(std::move(response.body)) {}

  pplx::task<std::size_t> getn(uint8_t* bytes, std::size_t size) override {
    std::unique_lock lock(mutex_);
    pplx::task<std::size_t> filled(demand_.emplace(Demand{bytes, size, {}}).filled);
    Advance(lock);
    return filled;
  }

  // Destroys the stream. No Pump may be running: either cpprestsdk has done with the body, or the
  // jobs have stopped.
  void Close() {
    stream_.reset();
    std::unique_lock lock(mutex_);
    CancelTimer();
    if (!ended()) step_ = due_ || pumping_ ? Next::kAbort : Next::kEnd;
    Advance(lock);
  }

 private:
  using Next = http::Stream::Next;
  struct Demand {
    uint8_t* bytes;
    std::size_t size;
    pplx::task_completion_event<std::size_t> filled;
  };

  bool ended() const { return step_ == Next::kEnd || step_ == Next::kAbort; }
  std::shared_ptr<StreamBody> Self() {
    return std::static_pointer_cast<StreamBody>(shared_from_this());
  }

  std::function<void()> Waker() {
    return [weak = std::weak_ptr(Self())] {
      if (const std::shared_ptr<StreamBody> body = weak.lock()) {
        std::unique_lock lock(body->mutex_);
        body->due_ = true;
        body->Advance(lock);
      }
    };
  }

  void CancelTimer() {
    if (timer_.has_value()) jobs_.Cancel(*timer_);
    timer_.reset();
  }

  // Meets the demand, or has the stream read. It may unlock.
  void Advance(std::unique_lock<std::mutex>& lock) {
    if (!demand_.has_value()) return;
    if (sent_ < piece_.size() || ended()) {
      const Demand demand = *std::move(demand_);
      demand_.reset();
      const std::size_t size =
          piece_.copy(reinterpret_cast<char*>(demand.bytes), demand.size, sent_);
      sent_ += size;
      const bool broken = size == 0 && step_ == Next::kAbort;
      lock.unlock();
      if (broken) {
        demand.filled.set_exception(std::runtime_error("the stream was broken off"));
      } else {
        demand.filled.set(size);
      }
    } else if (due_ && !pumping_) {
      due_ = false;
      pumping_ = true;
      CancelTimer();
      jobs_.Post([body = Self()] { body->Pump(); });
    }
  }

  Next ReadStream(std::string& piece) {
    absl::Status status;
    if (!std::exchange(started_, true)) status = http::GuardedStart(*stream_, Waker());
    if (status.ok()) {
      const absl::StatusOr<Next> next = http::GuardedRead(*stream_, ctx_, piece);
      if (next.ok()) return *next;
      status = next.status();
    }
    logger_.Log(LogLevel::kError, ToStd(status.message()));
    return {Next::kAbort};
  }

  void Pump() {
    std::string piece;
    const Next next = ReadStream(piece);
    std::unique_lock lock(mutex_);
    piece_ = std::move(piece);
    sent_ = 0;
    step_ = next.step;
    pumping_ = false;
    if (step_ == Next::kMore) due_ = true;
    if (step_ == Next::kWait && next.timeout != absl::InfiniteDuration()) {
      timer_ = jobs_.Post(Waker(), Context().WithTimeout(next.timeout).deadline());
    }
    Advance(lock);
  }

  JobQueue& jobs_;
  const Context ctx_;
  const Logger logger_;
  std::unique_ptr<http::Stream> stream_;
  bool started_ = false;

  std::mutex mutex_;
  std::string piece_;
  std::size_t sent_ = 0;
  Next::Step step_ = Next::kMore;
  bool due_ = true;  // The stream has to be read again.
  bool pumping_ = false;
  std::optional<Demand> demand_;
  std::optional<JobQueue::Ticket> timer_;
};

class Mount::Impl : public std::enable_shared_from_this<Impl> {
 public:
  Impl(std::string path, std::shared_ptr<http::Handler> handler, const MountOptions& options)
      : path_(std::move(path)),
        options_(options),
        handler_(std::move(handler)),
        jobs_(std::max(options.max_requests_in_flight,
                       options.max_requests_in_flight + kSpareThreads)) {}

  void Accept(const http_request& request) {
    request.content_ready().then(
        [self = shared_from_this(), request](const pplx::task<http_request>& received) {
          const bool whole = Succeeded(received);
          if (whole && self->jobs_.Post([self, request] { self->Serve(request); })) return;
          request.reply(whole ? 503 : 400).then(Succeeded<void>);
        });
  }

  void Stop() {
    std::call_once(stopped_, [this] {
      stop_.request_stop();
      jobs_.Stop();
      for (const auto& body : std::exchange(bodies_, {})) body->Close();
      handler_.reset();
    });
  }

 private:
  void Serve(const http_request& request) {
    http::Response response = Answer(request);
    const bool bodiless = request.method() == "HEAD" || !http::StatusAllowsBody(response.status);
    web::http::http_response converted(static_cast<web::http::status_code>(response.status));
    std::shared_ptr<StreamBody> body;
    if (!bodiless && response.stream != nullptr) {
      body = std::make_shared<StreamBody>(response, jobs_, Context(stop_.get_token()),
                                          options_.logger);
      converted.set_body(concurrency::streams::streambuf<uint8_t>(body).create_istream());
      const std::lock_guard lock(mutex_);
      bodies_.insert(body);
    } else if (!bodiless) {
      converted.set_body(ToOctets(response.body));
    }
    converted.headers().remove("Content-Type");
    AddToCpprest(response.headers, converted.headers());
    request.reply(converted).then([self = shared_from_this(), body](const pplx::task<void>& sent) {
      Succeeded(sent);
      if (body != nullptr) self->jobs_.Post([self, body] { self->Release(body); });
    });
  }

  http::Response Answer(const http_request& request) {
    http::Request call{.method = request.method(),
                       .target = TargetOf(request.request_uri()),
                       .headers = FromCpprest(request.headers()),
                       .peer_address = request.remote_address()};
    const http::Request head = call;
    const auto refuse = [&](int status, std::string_view why) {
      return http::GuardedRefuse(*handler_, head, status, why);
    };
    concurrency::streams::streambuf<uint8_t> body = request.body().streambuf();
    if (body.in_avail() > options_.max_body_bytes) {
      return refuse(413, Cat("the body is larger than ", options_.max_body_bytes, " bytes"));
    }
    call.body.resize(body.in_avail());
    body.getn(reinterpret_cast<uint8_t*>(call.body.data()), call.body.size()).wait();

    if (++in_flight_ > options_.max_requests_in_flight) {
      --in_flight_;
      http::Response busy = refuse(429, "too many requests are in progress");
      busy.headers.Set("Retry-After", "1");
      return busy;
    }
    auto response = http::GuardedHandle(*handler_, Context(stop_.get_token()), std::move(call));
    --in_flight_;
    if (!response.ok()) {
      options_.logger.Log(LogLevel::kError, ToStd(response.status().message()));
      return refuse(500, "the handler failed");
    }
    if (response->websocket.has_value()) return refuse(400, "this port cannot speak WebSocket");
    if (http::IsTunnel(*response)) return refuse(400, "this port cannot switch protocols");
    return *std::move(response);
  }

  // Not http_request::relative_uri, which decodes the target and encodes it differently.
  std::string TargetOf(const web::uri& uri) const {
    std::string target = uri.path();
    if (target.starts_with(path_)) target.erase(0, path_.size());
    if (!target.starts_with('/')) target.insert(0, "/");
    return uri.query().empty() ? target : Cat(target, "?", uri.query());
  }

  void Release(const std::shared_ptr<StreamBody>& body) {
    body->Close();
    const std::lock_guard lock(mutex_);
    bodies_.erase(body);
  }

  const std::string path_;
  const MountOptions options_;
  std::stop_source stop_;
  std::once_flag stopped_;

  // Only the jobs use these, and Stop once they have ended.
  std::shared_ptr<http::Handler> handler_;
  std::atomic<std::size_t> in_flight_ = 0;
  std::mutex mutex_;  // Guards `bodies_`.
  std::set<std::shared_ptr<StreamBody>> bodies_;

  JobQueue jobs_;
};

absl::StatusOr<Mount> Mount::Create(web::http::experimental::listener::http_listener& listener,
                                    std::shared_ptr<http::Handler> handler,
                                    const MountOptions& options) {
  if (handler == nullptr) return absl::InvalidArgumentError("there is no handler to mount");
  if (options.max_body_bytes == 0 || options.max_requests_in_flight == 0) {
    return absl::InvalidArgumentError("every limit must be above zero");
  }
  try {
    auto impl = std::make_shared<Impl>(listener.uri().path(), std::move(handler), options);
    listener.support([impl](const http_request& request) { impl->Accept(request); });
    return Mount(std::move(impl));
  } catch (const std::system_error& error) {
    return absl::ResourceExhaustedError(Cat("cannot start a thread: ", error.what()));
  }
}

Mount::Mount(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

Mount& Mount::operator=(Mount&& other) noexcept {
  const Mount replaced(std::exchange(impl_, std::move(other.impl_)));
  return *this;
}

Mount::~Mount() {
  if (impl_ != nullptr) Stop();
}

void Mount::Stop() { impl_->Stop(); }

}  // namespace keelson::cpprest
