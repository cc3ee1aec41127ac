// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "base/wakeup.h"
#include "keelson/base/thread.h"
#include "resources/apiregistration/extension_server.h"

namespace keelson::resources {

// Keeps the registration and the condition of one APIService in step with its extension server. It
// has a thread of its own, so that a slow server holds up no other. Destruction joins that.
class ExtensionMonitor {
 public:
  // The version is registered before this returns.
  ExtensionMonitor(std::shared_ptr<const AggregationSurroundings> surroundings,
                   const std::shared_ptr<ApiServer>& api, const APIService& service);

  // Goes by this one from now on, and checks at once.
  void Update(const APIService& service);

  // It registers nothing after this, which does not wait for the thread.
  void Stop();
  // Whether destruction would not wait.
  bool finished() const { return finished_; }

 private:
  void Run(const Context& ctx);
  // Returns whether all is well.
  absl::StatusOr<bool> Pass(const Context& ctx);
  void TakeUpdate();
  // Has the watches wake it for any later change.
  absl::Status FollowService(const Context& ctx);
  absl::Status Report(const Context& ctx, const Availability& found);
  void Publish();

  const std::shared_ptr<const AggregationSurroundings> surroundings_;
  const std::weak_ptr<ApiServer> api_;
  const std::shared_ptr<Wakeup> wakeup_ = std::make_shared<Wakeup>();
  std::atomic<bool> finished_ = false;

  std::mutex mutex_;
  std::optional<APIService> update_;
  bool stopped_ = false;

  // The thread's own.
  ExtensionServer server_;
  Registration published_;
  std::vector<std::unique_ptr<rest::Watch>> watches_;
  Availability reported_;
  absl::Time may_overrule_ = absl::InfinitePast();

  Thread thread_;  // Last: it uses the rest.
};

}  // namespace keelson::resources
