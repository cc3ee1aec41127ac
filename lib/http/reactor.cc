// SPDX-License-Identifier: Apache-2.0
#include "http/reactor.h"

#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/basic_stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>

#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

namespace asio = boost::asio;

using Executor = asio::io_context::executor_type;
using AsioDescriptor = asio::posix::basic_stream_descriptor<Executor>;
using AsioTimer =
    asio::basic_waitable_timer<std::chrono::steady_clock,
                               asio::wait_traits<std::chrono::steady_clock>, Executor>;

// What a watch shares with its pending waits.
struct Interest {
  std::weak_ptr<Task> task;
  std::atomic<bool> input = false;
  std::atomic<bool> output = false;
  std::atomic<bool> time = false;
};

struct Report {
  std::shared_ptr<Interest> interest;
  std::atomic<bool>* awaited;
  std::vector<std::shared_ptr<Task>>* due;

  void operator()(const boost::system::error_code& error) const {
    if (error == asio::error::operation_aborted) return;
    *awaited = false;
    if (auto task = interest->task.lock()) due->push_back(std::move(task));
  }
};

class AsioWatch final : public Reactor::Watch {
 public:
  AsioWatch(const Executor& executor, std::weak_ptr<Task> task,
            std::vector<std::shared_ptr<Task>>& due)
      : socket_(executor), timer_(executor), due_(due) {
    interest_->task = std::move(task);
  }
  ~AsioWatch() override { socket_.release(); }

  absl::Status Open(int socket) {
    boost::system::error_code error;
    socket_.assign(socket, error);
    return error ? absl::UnavailableError(error.message()) : absl::OkStatus();
  }

  void AwaitInput() override { Await(AsioDescriptor::wait_read, interest_->input); }
  void AwaitOutput() override { Await(AsioDescriptor::wait_write, interest_->output); }
  bool awaiting_input() const override { return interest_->input; }

  // Deadlines mostly move later, once per request. Leaving the timer to fire early is cheaper.
  void AwaitTime(Context::TimePoint time) override {
    if (time == Context::TimePoint::max()) return;
    if (interest_->time.exchange(true) && timer_.expiry() <= time) return;
    timer_.expires_at(time);
    timer_.async_wait(Report{interest_, &interest_->time, &due_});
  }

 private:
  void Await(AsioDescriptor::wait_type what, std::atomic<bool>& awaited) {
    if (!awaited.exchange(true)) socket_.async_wait(what, Report{interest_, &awaited, &due_});
  }

  AsioDescriptor socket_;
  AsioTimer timer_;
  std::shared_ptr<Interest> interest_ = std::make_shared<Interest>();
  std::vector<std::shared_ptr<Task>>& due_;
};

class AsioReactor final : public Reactor {
 public:
  // The first I/O object makes Asio open its own descriptors, which is best done, or failed, now.
  AsioReactor() { const AsioTimer first(io_.get_executor()); }

  absl::StatusOr<std::unique_ptr<Watch>> Add(int socket, std::weak_ptr<Task> task) override {
    auto watch = std::make_unique<AsioWatch>(io_.get_executor(), std::move(task), due_);
    KEELSON_RETURN_IF_ERROR(watch->Open(socket));
    return watch;
  }

  void Poll(bool block, std::vector<std::shared_ptr<Task>>& due) override {
    due_.swap(due);
    if (block) io_.run_one();
    io_.poll();
    due_.swap(due);
  }

  void Stop() override { io_.stop(); }

 private:
  asio::io_context io_{/*concurrency_hint=*/1};
  asio::executor_work_guard<Executor> busy_{io_.get_executor()};
  std::vector<std::shared_ptr<Task>> due_;
};

}  // namespace

std::unique_ptr<Reactor> Reactor::Create() { return std::make_unique<AsioReactor>(); }

}  // namespace keelson::http
