// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "base/wakeup.h"
#include "crd/lifecycle/publisher.h"
#include "crd/lifecycle/status.h"
#include "keelson/crd/custom_resources.h"
#include "keelson/server/assembly.h"

namespace keelson::crd {

// Writes the definitions' status, and removes the objects of those that are being deleted. For one
// thread at a time. The publisher is open from Start until this is destroyed.
class CrdController {
 public:
  CrdController(const Assembly& assembly, const CrdSurroundings& surroundings,
                std::shared_ptr<CrdFollower> follower);
  CrdController(const CrdController&) = delete;
  CrdController& operator=(const CrdController&) = delete;
  ~CrdController();

  const std::shared_ptr<CrdPublisher>& publisher() const { return publisher_; }

  // Serves the definitions that are in storage.
  absl::Status Start(const Context& ctx, const std::shared_ptr<ApiServer>& api);
  // Until `ctx` ends.
  void Run(const Context& ctx);

 private:
  // The objects of a definition that is being deleted.
  struct Cleanup {
    std::string uid;
    std::shared_ptr<Store> objects;
    std::unique_ptr<rest::Watch> watch;
  };

  // Returns whether nothing failed.
  bool Pass(const Context& ctx);
  absl::Status RunFollower(const Context& ctx);
  absl::Status TellFollower(const Context& ctx, const std::string& group);
  absl::Status AcceptNames(const Context& ctx, const std::string& group);
  absl::Status Finalize(const Context& ctx, const KnownCrd& known);
  // Returns whether no object is left.
  absl::StatusOr<bool> RemoveObjects(const Context& ctx, const Crd& crd);
  absl::Status ReportDeletion(const Context& ctx, const Crd& crd, const CrdVerdict& verdict);
  // Stores the status and finalizers of `edited`. Conflict: the definition has changed since.
  absl::Status Write(const Context& ctx, const Crd& edited);
  bool Succeeded(const absl::Status& status, const std::string& subject) const;

  Registry& registry_;
  const std::shared_ptr<Clock> clock_;
  const Logger logger_;
  const std::shared_ptr<Store> definitions_;
  const std::shared_ptr<Store::Subresource> writer_;
  const std::shared_ptr<Wakeup> wakeup_ = std::make_shared<Wakeup>();
  const std::shared_ptr<CrdPublisher> publisher_;
  const std::shared_ptr<CrdFollower> follower_;  // May be null.

  std::set<std::string> unsettled_groups_;
  std::map<std::string, Cleanup> cleanups_;  // By the definition's name.
};

}  // namespace keelson::crd
