// SPDX-License-Identifier: Apache-2.0
#include "controllers/builtin/shared_manager.h"

#include <utility>

#include "base/strings.h"
#include "keelson/api/scheme.h"

namespace keelson::controllers {
namespace {

// Objects are whole but for these, which an update that lacks them keeps.
ManagerOptions WithoutManagedFields() {
  ManagerOptions options;
  for (const Kind& kind : BuiltinScheme().kinds()) {
    options.informers[kind.gvk.group_kind()].transform = DropManagedFields;
  }
  return options;
}

}  // namespace

SharedManager::SharedManager(const Client& client) : manager_(client, WithoutManagedFields()) {}

void SharedManager::AddWhen(Trigger trigger, AddController add) {
  const std::lock_guard lock(mutex_);
  dormant_.push_back({std::move(trigger), std::move(add)});
}

void SharedManager::Changed(const GroupKind& kind, const ObjectMeta& metadata) {
  const std::lock_guard lock(mutex_);
  std::erase_if(dormant_, [&](const Dormant& candidate) {
    if (!candidate.trigger(kind, metadata)) return false;
    if (const absl::Status added = candidate.add(manager_); !added.ok()) {
      manager_.client().options().logger.Log(LogLevel::kError, "a controller cannot start",
                                             {{"error", ToStd(added.message())}});
    }
    if (runner_.started()) return true;
    runner_ = Thread([this](const Context& ctx) {
      if (!manager_.Run(ctx).ok()) failed_.request_stop();
    });
    return true;
  });
}

}  // namespace keelson::controllers
