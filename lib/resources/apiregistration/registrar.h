// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "keelson/crd/custom_resources.h"
#include "resources/apiregistration/monitor.h"

namespace keelson::resources {

// Keeps an API server's registrations in step with the APIServices in storage, and the APIServices
// in step with the CRDs. It never waits for an extension server.
class ApiRegistrar final : public CrdFollower {
 public:
  explicit ApiRegistrar(Catalog& catalog);
  ApiRegistrar(const ApiRegistrar&) = delete;
  ApiRegistrar& operator=(const ApiRegistrar&) = delete;
  ~ApiRegistrar() override;

  // Registers what is stored. Later changes wake nobody until the first CatchUp.
  absl::Status Start(const Context& ctx, const std::shared_ptr<ApiServer>& api,
                     std::function<void()> wake) override;
  // Asks for the groups in which an APIService has changed.
  absl::Status CatchUp(const Context& ctx, std::set<std::string>& groups) override;
  // Leaves the group with a managed APIService for each of the `versions` that has none of a
  // user's, and for no other.
  absl::Status Follow(const Context& ctx, const std::string& group,
                      std::set<std::string> versions) override;

 private:
  struct Entry {
    APIService service;
    // What was registered for it, unless it has a monitor.
    std::optional<Registration> registered;
    std::unique_ptr<ExtensionMonitor> monitor;
  };

  absl::Status ApplyChanges(const Context& ctx);
  // Returns the version of the list.
  absl::StatusOr<std::string> Reload(const Context& ctx);
  absl::Status Drain(const Context& ctx);
  void Put(const APIService& service);
  void Remove(const GroupVersion& name);
  void RegisterLocal(const GroupVersion& name, std::optional<Registration> wanted, Entry& entry);
  absl::Status ReportLocal(const Context& ctx);

  const std::shared_ptr<const AggregationSurroundings> surroundings_;
  std::function<void()> wake_;
  std::shared_ptr<ApiServer> api_;
  std::unique_ptr<rest::Watch> watch_;
  std::map<GroupVersion, Entry> entries_;
  std::set<std::string> changed_groups_;
  std::set<GroupVersion> unreported_;  // Local ones whose condition does not say so.
  std::vector<std::unique_ptr<ExtensionMonitor>> stopping_;
};

}  // namespace keelson::resources
