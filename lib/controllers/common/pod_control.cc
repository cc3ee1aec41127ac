// SPDX-License-Identifier: Apache-2.0
#include "controllers/common/pod_control.h"

#include <utility>

#include "base/strings.h"
#include "keelson/meta/errors.h"

namespace keelson::controllers {

struct PodControl::Wording {
  const char* success;
  const char* done;
  const char* failure;
  const char* failed;
};

absl::Status PodControl::Create(const Context& ctx, const ObjectMeta& owner,
                                std::vector<core::v1::Pod> pods) const {
  if (pods.empty()) return absl::OkStatus();
  absl::Status result = CheckAllCounted(pods.front().metadata());
  std::vector<Object> objects;
  for (core::v1::Pod& pod : pods) {
    if (std::ssize(objects) < kBurst) objects.emplace_back(std::move(pod));
  }
  std::vector<std::string> names;
  const auto note = [&](const Object& made) { names.push_back(made.metadata().name()); };
  if (result.ok()) result = pods_.CreateAll(ctx, objects, note);
  Tell(ctx, owner, {"SuccessfulCreate", "Created pod: ", "FailedCreate", "Error creating: "}, names,
       result);
  return result;
}

absl::Status PodControl::Delete(const Context& ctx, const ObjectMeta& owner,
                                const Pods& pods) const {
  std::vector<const ObjectMeta*> doomed;
  for (const auto& pod : pods) {
    if (std::ssize(doomed) < kBurst) doomed.push_back(&pod->metadata());
  }
  std::vector<std::string> names;
  absl::Status result =
      pods_.DeleteAll(ctx, doomed, {}, [&](const ObjectMeta& pod) { names.push_back(pod.name()); });
  Tell(ctx, owner, {"SuccessfulDelete", "Deleted pod: ", "FailedDelete", "Error deleting: "}, names,
       result);
  return result;
}

// A pod that could never be decoded is not counted, and would be replaced without end.
absl::Status PodControl::CheckAllCounted(const ObjectMeta& pattern) const {
  constexpr std::size_t kMaxNamePrefix = 58;  // The server cuts a longer one.
  for (const UnreadableObject& pod : pods_.cache().Unreadable()) {
    if (pod.key.namespace_ == pattern.namespace_() && !pods_.cache().Get(pod.key).ok() &&
        pod.key.name.starts_with(pattern.generate_name().substr(0, kMaxNamePrefix))) {
      return pod.error;
    }
  }
  return absl::OkStatus();
}

// An event for each of a few pods, and one for many.
void PodControl::Tell(const Context& ctx, const ObjectMeta& owner, const Wording& wording,
                      const std::vector<std::string>& names, const absl::Status& result) const {
  const auto succeed = [&](const std::string& what) {
    events_.Record(ctx, owner_, owner, {"Normal", wording.success, wording.done + what});
  };
  if (names.size() > 10) {
    succeed(Cat(names.front(), " and ", names.size() - 1, " more"));
  } else {
    for (const std::string& name : names) succeed(name);
  }
  if (result.ok() || ctx.done() || IsNamespaceTerminating(result)) return;
  events_.Record(ctx, owner_, owner,
                 {"Warning", wording.failure, Cat(wording.failed, result.message())});
}

}  // namespace keelson::controllers
