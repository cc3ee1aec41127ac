// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <stop_token>

#include "absl/container/flat_hash_set.h"
#include "base/system/reactor.h"
#include "base/system/worker_pool.h"
#include "http/tls/server_tls.h"
#include "keelson/http/listener.h"

namespace keelson::http {

// What one listener's tasks share. It owns each of them until that has closed its socket.
class Service {
 public:
  // Throws std::runtime_error if the system is out of threads.
  Service(std::shared_ptr<Handler> handler, const ListenerOptions& options,
          std::unique_ptr<ServerTls> tls, std::unique_ptr<Reactor> reactor);
  ~Service() { Stop(); }

  Handler& handler() const { return *handler_; }
  const ListenerLimits& limits() const { return limits_; }
  const Logger& logger() const { return logger_; }
  ServerTls* tls() const { return tls_.get(); }  // Null for plain HTTP.
  bool offers_http2() const { return offers_http2_; }
  const Context& context() const { return context_; }
  bool stopping() const { return stop_.stop_requested(); }
  // No further request is to be awaited.
  bool draining() const { return draining_ || stopping(); }
  Reactor& reactor() const { return *reactor_; }
  // Shared, because a stream's wake may come after the listener is gone.
  const std::shared_ptr<WorkerPool>& pool() const { return pool_; }

  void Log(LogLevel level, std::string_view message, std::string_view peer,
           const absl::Status& cause) const;

  std::atomic<std::size_t>& requests_in_flight() { return requests_in_flight_; }
  std::atomic<std::size_t>& buffered_bytes() { return buffered_bytes_; }

  // Runs `task` for the first time. Once it sees stopping(), it must soon call Remove.
  void Add(const std::shared_ptr<Task>& task);
  void Remove(Task& task);
  // Both at once.
  void Replace(Task& task, const std::shared_ptr<Task>& successor);
  std::size_t task_count();

  // Waits for every task to remove itself, and joins the threads.
  void Stop();
  // First lets the tasks finish their requests, for as long as `ctx` lasts.
  void Drain(const Context& ctx);

 private:
  const std::shared_ptr<Handler> handler_;
  const ListenerLimits limits_;
  const Logger logger_;
  const std::unique_ptr<ServerTls> tls_;
  const bool offers_http2_;
  std::atomic<bool> draining_ = false;
  std::stop_source stop_;
  const Context context_{stop_.get_token()};
  const std::unique_ptr<Reactor> reactor_;
  const std::shared_ptr<WorkerPool> pool_;
  std::atomic<std::size_t> requests_in_flight_ = 0;
  std::atomic<std::size_t> buffered_bytes_ = 0;

  std::once_flag stopped_;
  std::mutex mutex_;
  std::condition_variable_any emptied_;
  absl::flat_hash_set<std::shared_ptr<Task>> tasks_;
};

}  // namespace keelson::http
