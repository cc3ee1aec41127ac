// SPDX-License-Identifier: Apache-2.0
#include "node/images/images.h"

#include <set>
#include <stop_token>
#include <utility>

#include "base/guarded.h"
#include "keelson/base/status_macros.h"

namespace keelson::node {
namespace {

// So that a registry that hangs keeps neither a worker nor the pull lock for ever.
constexpr absl::Duration kPullTimeout = absl::Minutes(30);

absl::StatusOr<std::set<std::string>> ImagesInUse(const Context& ctx, ContainerRuntime& runtime,
                                                  const RuntimeInfo& info) {
  KEELSON_ASSIGN_OR_RETURN(const std::vector<PodState> pods, runtime.ListPods(ctx));
  std::set<std::string> ids;
  for (const PodState& pod : pods) {
    for (const ContainerState& container : pod.containers) ids.insert(container.image_id);
  }
  if (pods.empty() || info.sandbox_image.empty()) return ids;
  const absl::StatusOr<Image> sandbox = runtime.FindImage(ctx, info.sandbox_image);
  if (sandbox.ok()) ids.insert(sandbox->id);
  if (!sandbox.ok() && !absl::IsNotFound(sandbox.status())) return sandbox.status();
  return ids;
}

}  // namespace

// Guarded by Images::mutex_.
struct Images::Pull {
  std::multiset<std::string> pods;
  std::stop_source abandoned;
  std::optional<absl::Status> result;
};

Images::Claim::Claim(Images& images, std::string pod_uid, std::string image, std::string policy)
    : images_(images),
      pod_uid_(std::move(pod_uid)),
      image_(std::move(image)),
      policy_(std::move(policy)) {}

Images::Claim::~Claim() {
  if (pull_ != nullptr) images_.Leave(image_, pod_uid_, *pull_);
}

absl::StatusOr<std::optional<Image>> Images::Claim::Advance(const Context& ctx) {
  if (hold_ == nullptr) hold_ = images_.lock_.TryShared(pod_uid_);
  if (hold_ == nullptr) return std::nullopt;
  if (pull_ != nullptr) {
    const std::optional<absl::Status> result = images_.ResultOf(*pull_);
    if (!result) return std::nullopt;
    KEELSON_RETURN_IF_ERROR(*result);
  }
  absl::StatusOr<Image> found = images_.runtime_.FindImage(ctx, image_);
  const bool answered = found.ok() || absl::IsNotFound(found.status());
  if (answered && pull_ == nullptr && ShouldPull(policy_, found.ok())) {
    pull_ = images_.Join(image_, pod_uid_);
    return std::nullopt;
  }
  if (!found.ok()) return std::move(found).status();
  return std::optional(*std::move(found));
}

Images::Images(ContainerRuntime& runtime, const ImageCollection& policy, Wakers wakers)
    : runtime_(runtime),
      policy_(policy),
      wakers_(std::move(wakers)),
      lock_(wakers_.pod, wakers_.collector),
      records_(policy) {}

std::shared_ptr<Images::Pull> Images::Join(const std::string& image, const std::string& pod_uid) {
  std::unique_lock lock(mutex_);
  const auto [entry, added] = unfinished_.try_emplace(image);
  if (added) entry->second = std::make_shared<Pull>();
  std::shared_ptr<Pull> pull = entry->second;
  pull->pods.insert(pod_uid);
  lock.unlock();
  if (added) wakers_.pull(image);
  return pull;
}

void Images::Leave(const std::string& image, const std::string& pod_uid, Pull& pull) {
  std::unique_lock lock(mutex_);
  if (pull.result) return;
  pull.pods.erase(pull.pods.find(pod_uid));
  if (!pull.pods.empty()) return;
  unfinished_.erase(image);
  lock.unlock();
  pull.abandoned.request_stop();
}

std::optional<absl::Status> Images::ResultOf(const Pull& pull) {
  const std::lock_guard lock(mutex_);
  return pull.result;
}

void Images::RunPull(const Context& ctx, const std::string& image) {
  std::unique_lock lock(mutex_);
  const auto found = unfinished_.find(image);
  if (found == unfinished_.end()) return;
  const std::shared_ptr<Pull> pull = found->second;
  lock.unlock();
  const Context wanted = ctx.WithStop(pull->abandoned.get_token()).WithTimeout(kPullTimeout);
  absl::Status result = Guarded([&] { return runtime_.PullImage(wanted, image); });
  lock.lock();
  // A pull that the agent's own end cut short is no failure to report.
  if (pull->pods.empty() || ctx.done()) return;
  pull->result = std::move(result);
  unfinished_.erase(image);
  const std::multiset<std::string> pods = std::move(pull->pods);
  lock.unlock();
  for (const std::string& uid : pods) wakers_.pod(uid);
}

absl::StatusOr<bool> Images::Collect(const Context& ctx, const RuntimeInfo& info, absl::Time now) {
  const PullLock::Hold hold = lock_.TryExclusive();
  if (hold == nullptr) return false;
  KEELSON_ASSIGN_OR_RETURN(const auto in_use, ImagesInUse(ctx, runtime_, info));
  KEELSON_ASSIGN_OR_RETURN(const auto images, runtime_.ListImages(ctx));
  records_.Refresh(images, in_use, now);
  const auto remove = [&](const std::string& id) { return runtime_.RemoveImage(ctx, id); };
  const absl::Status expired = records_.RemoveExpired(now, remove);
  KEELSON_ASSIGN_OR_RETURN(const FileSystemUsage usage, runtime_.ImageFileSystem(ctx));
  KEELSON_ASSIGN_OR_RETURN(const std::uint64_t bytes, BytesToFree(usage, policy_));
  KEELSON_RETURN_IF_ERROR(records_.Free(bytes, now, remove));
  KEELSON_RETURN_IF_ERROR(expired);
  return true;
}

}  // namespace keelson::node
