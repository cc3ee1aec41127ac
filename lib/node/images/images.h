// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "keelson/node/agent.h"
#include "node/images/image_rules.h"
#include "node/images/pull_lock.h"

namespace keelson::node {

// One node's images. Pods that want the same image share one pull. Thread-safe.
class Images {
  struct Pull;

 public:
  // How it asks for its calls to be made, later and on another thread.
  struct Wakers {
    std::function<void(const std::string& pod_uid)> pod;
    std::function<void(const std::string& image)> pull;
    std::function<void()> collector;
  };

  // The way from wanting an image to having it. It holds the pull lock from its first step until
  // it is destroyed, so keep it until the container has been created. A pull that no claim waits
  // for any more is cancelled. For one thread at a time.
  class Claim {
   public:
    Claim(Images& images, std::string pod_uid, std::string image, std::string policy);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    // Nothing while it waits for the lock or the pull; the pod is woken afterwards.
    //
    // NotFound: the image is absent, and the policy is Never.
    absl::StatusOr<std::optional<Image>> Advance(const Context& ctx);

    const std::string& image() const { return image_; }
    // Whether it has come to a pull, finished or not.
    bool pulls() const { return pull_ != nullptr; }

   private:
    Images& images_;
    const std::string pod_uid_;
    const std::string image_;
    const std::string policy_;
    PullLock::Hold hold_;
    std::shared_ptr<Pull> pull_;
  };

  Images(ContainerRuntime& runtime, const ImageCollection& policy, Wakers wakers);

  // Carries out the pull of `image`, if one is still wanted. One call at a time for an image.
  void RunPull(const Context& ctx, const std::string& image);

  // One round of collection; one at a time. False: the pull lock is held, and the collector is
  // woken when it is not.
  //
  // ResourceExhausted: it could not free enough.
  absl::StatusOr<bool> Collect(const Context& ctx, const RuntimeInfo& info, absl::Time now);

 private:
  std::shared_ptr<Pull> Join(const std::string& image, const std::string& pod_uid);
  void Leave(const std::string& image, const std::string& pod_uid, Pull& pull);
  std::optional<absl::Status> ResultOf(const Pull& pull);

  ContainerRuntime& runtime_;
  const ImageCollection policy_;
  const Wakers wakers_;
  PullLock lock_;
  ImageRecords records_;  // The collector's.
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Pull>> unfinished_;
};

}  // namespace keelson::node
