// SPDX-License-Identifier: Apache-2.0
#include "http/streams/notifier.h"

#include <stdexcept>
#include <utility>
#include <vector>

#include "base/system/worker_pool.h"
#include "keelson/base/status_macros.h"

namespace keelson::http {
namespace {

class WakeTask final : public Task {
 public:
  explicit WakeTask(std::function<void()> wake) : wake_(std::move(wake)) {}
  void Run() noexcept override { wake_(); }

 private:
  const std::function<void()> wake_;
};

}  // namespace

Notifier::~Notifier() {
  thread_.request_stop();
  if (reactor_ != nullptr) reactor_->Stop();
}

absl::StatusOr<Notifier::Subscription> Notifier::Subscribe(int socket, std::function<void()> wake) {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable()) {
    KEELSON_ASSIGN_OR_RETURN(reactor_, Reactor::Create());
    try {
      thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
    } catch (const std::runtime_error& error) {
      return absl::UnavailableError(error.what());
    }
  }
  Subscription subscription{.task = std::make_shared<WakeTask>(std::move(wake))};
  KEELSON_ASSIGN_OR_RETURN(subscription.watch, reactor_->Add(socket, subscription.task));
  return subscription;
}

void Notifier::Run(const std::stop_token& stop) {
  std::vector<std::shared_ptr<Task>> due;
  while (!stop.stop_requested()) {
    reactor_->Poll(absl::InfiniteDuration(), due);
    for (const std::shared_ptr<Task>& task : due) task->Run();
    due.clear();
  }
}

}  // namespace keelson::http
