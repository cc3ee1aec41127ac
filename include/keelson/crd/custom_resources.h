// SPDX-License-Identifier: Apache-2.0
//
// CustomResourceDefinitions, for any Server:
//
//   Server::Create({.extensions = {CustomResources()}})
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>

#include "keelson/server/assembly.h"
#include "keelson/webhook/resolver.h"

namespace keelson {

// Keeps something else in step with the versions that definitions serve, as a control plane keeps
// its APIServices. It needs no thread: the calls come one at a time from the server's tasks, may
// block, and are made again with backoff after an error. Those tasks let go of it before the
// server's registry goes.
class CrdFollower {
 public:
  virtual ~CrdFollower() = default;

  // Once the stored definitions are served, and before discovery answers. `wake` asks for a
  // CatchUp; it only signals, and may be called on any thread.
  virtual absl::Status Start(const Context& ctx, const std::shared_ptr<ApiServer>& api,
                             std::function<void()> wake) = 0;

  // Does its own work: once the server is ready, after each `wake`, and perhaps more often. It adds
  // to `groups` those that it wants a Follow for, which count even if it fails.
  virtual absl::Status CatchUp(const Context& ctx, std::set<std::string>& groups) = 0;

  // The group's definitions serve just these versions, which may be none. A new definition is not
  // established before this has been called for it.
  virtual absl::Status Follow(const Context& ctx, const std::string& group,
                              std::set<std::string> versions) = 0;
};

struct CustomResourceOptions {
  // Finds conversion webhooks. Without it, a `url` is dialled as it is and no `service` is found.
  std::shared_ptr<webhook::ServiceResolver> resolver;
  // May be null.
  std::shared_ptr<CrdFollower> follower;
};

// Serves CustomResourceDefinitions and the resources that they define, and deletes a definition's
// objects with it. It needs no other kind, and starts one thread. A definition never displaces a
// resource that the server has of its own.
//
// Until the stored definitions are served, discovery and unknown resources get 503.
Extension CustomResources(CustomResourceOptions options = {});

}  // namespace keelson
