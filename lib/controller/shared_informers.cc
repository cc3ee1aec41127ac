// SPDX-License-Identifier: Apache-2.0
#include "controller/shared_informers.h"

#include <algorithm>

#include "base/strings.h"
#include "controller/failures.h"
#include "keelson/api/scheme.h"
#include "keelson/client/discovery.h"
#include "keelson/client/metadata_only.h"

namespace keelson {

InformersByKind::InformersByKind(std::initializer_list<value_type> entries) {
  for (const value_type& entry : entries) {
    if (!insert(entry).second) repeated_ = entry.first;
  }
}

namespace controller {
namespace {

// Waits for a server that is away. OK if `ctx` ends first.
absl::Status CheckIsKind(const Context& ctx, const Client& client, const GroupKind& key) {
  const auto is_it = [&](const Kind& kind) {
    return kind.gvk.kind == key.kind && kind.gvk.group == key.group;
  };
  if (std::ranges::any_of(BuiltinScheme().kinds(), is_it)) return absl::OkStatus();
  do {
    absl::Status found = Discovery(client).Find(ctx, {key.group, "", key.kind}).status();
    if (found.ok() || ctx.done()) break;
    if (IsNotFound(found)) {
      return absl::InvalidArgumentError(Cat("ManagerOptions::informers has a key for the kind ",
                                            Quote(key.kind), " in the group ", Quote(key.group),
                                            ", which nothing uses and the server does not have"));
    }
    if (!IsOutage(found)) return found;
    client.options().logger.Log(LogLevel::kWarning, "cannot read the server's kinds",
                                {{"error", ToStd(found.message())}});
  } while (ctx.Sleep(absl::Seconds(1)).ok());
  return absl::OkStatus();
}

}  // namespace

ObjectCache SharedInformers::CacheOf(const Kind& kind, bool handed_out) {
  const Key key{kind.gvr(), kind.prototype == nullptr ? "" : kind.prototype->GetTypeName(),
                IsMetadataOnly(kind)};
  Shared fresh{ObjectInformer(ObjectApi(client_, kind), OptionsFor(kind)), kind.gvk.group_kind()};

  const std::lock_guard lock(mutex_);
  const auto [entry, added] = informers_.try_emplace(key, std::move(fresh));
  entry->second.handed_out |= handed_out;
  const ObjectInformer& informer = entry->second.informer;
  if (added) {
    crew_.Add([this, &informer, resource = kind.group_resource()](const Context& ctx) {
      on_end_(Cat("the informer of ", resource.ToString()), informer.Run(ctx, ending_.get_token()));
    });
  }
  return informer.cache();
}

std::vector<ObjectCache> SharedInformers::HandedOut() const {
  std::vector<ObjectCache> caches;
  const std::lock_guard lock(mutex_);
  for (const auto& [key, shared] : informers_) {
    if (shared.handed_out) caches.push_back(shared.informer.cache());
  }
  return caches;
}

absl::Status SharedInformers::CheckSynced() const {
  std::string unsynced;
  const std::lock_guard lock(mutex_);
  for (const auto& [key, shared] : informers_) {
    const absl::Status synced = shared.informer.cache().CheckSynced();
    if (!synced.ok()) Append(unsynced, unsynced.empty() ? "" : "; ", synced.message());
  }
  return unsynced.empty() ? absl::OkStatus() : absl::UnavailableError(unsynced);
}

// A mistyped or repeated key would leave a controller without its selector, at work on every
// object.
absl::Status SharedInformers::CheckKeys(const Context& ctx) const {
  if (const std::optional<GroupKind>& repeated = options_.informers.repeated()) {
    return absl::InvalidArgumentError(Cat("ManagerOptions::informers has the kind ",
                                          Quote(repeated->kind), " twice; merge the entries"));
  }
  for (const auto& [key, unused] : options_.informers) {
    if (!Uses(key)) KEELSON_RETURN_IF_ERROR(CheckIsKind(ctx, client_, key));
  }
  return absl::OkStatus();
}

void SharedInformers::Close() const {
  const Context over = Context().WithTimeout(absl::ZeroDuration());
  const std::lock_guard lock(mutex_);
  for (const auto& [key, shared] : informers_) shared.informer.Run(over).IgnoreError();
}

InformerOptions SharedInformers::OptionsFor(const Kind& kind) const {
  const auto own = options_.informers.find(kind.gvk.group_kind());
  InformerOptions options = own == options_.informers.end() ? InformerOptions() : own->second;
  if (kind.namespaced && options.namespaces.empty()) {
    options.namespaces = options_.namespaces;
    if (!options_.namespace_.empty()) options.namespaces.push_back(options_.namespace_);
  }
  options.streaming_lists &= options_.streaming_lists;
  return options;
}

bool SharedInformers::Uses(const GroupKind& kind) const {
  const std::lock_guard lock(mutex_);
  return std::any_of(informers_.begin(), informers_.end(),
                     [&](const auto& entry) { return entry.second.kind == kind; });
}

}  // namespace controller
}  // namespace keelson
